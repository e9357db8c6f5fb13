package cli

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/synvault/synvault/internal/direct"
	"github.com/synvault/synvault/pkg/events"
)

// writeOutput gives write the destination that --output names. A regular file
// appears only whole, and never replaces one that holds anything.
func (c *CLI) writeOutput(output string, write func(io.Writer) error) (regular bool, err error) {
	if output == "-" {
		return false, write(plainWriter{c.stdout})
	}
	if isStream(output) {
		stream, err := os.OpenFile(output, os.O_WRONLY, 0)
		if err != nil {
			return false, err
		}
		return false, errors.Join(write(plainWriter{stream}), stream.Close())
	}
	return true, createFile(output, func(file *os.File) error { return write(direct.File{File: file}) })
}

// plainWriter hides a file's ReadFrom, which would use a small buffer.
type plainWriter struct{ io.Writer }

// isStream reports whether an output is written as it is. A pipe or /dev/null
// holds nothing to lose; a block device does.
func isStream(output string) bool {
	info, err := os.Stat(output)
	return output == "-" || err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeCharDevice) != 0
}

// createFile makes a private file out of what write puts in it, or nothing.
func createFile(path string, write func(*os.File) error) error {
	if err := checkVacant(path); err != nil {
		return err
	}
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return events.Errorf(events.CodeInvalid, "create %s: %w", path, errors.Unwrap(err))
	}
	defer pending.Cleanup() //nolint:errcheck // it has nothing to do after a success, and nothing to add to a failure
	if err := write(pending.File); err != nil {
		return err
	}
	if err := checkVacant(path); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}

func checkVacant(path string) error {
	if info, err := os.Lstat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > 0) {
		return events.Errorf(events.CodeNameTaken, "%s already exists, and synvault overwrites nothing; choose another name", path)
	}
	return nil
}
