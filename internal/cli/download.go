package cli

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/direct"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

const copyBufferBytes = 1 << 20

// download writes a point to a file, or to standard output for "-".
func (c *CLI) download(ctx context.Context, client *api.Client, selection app.Selection, output string) error {
	task, err := c.save(ctx, client, api.Download, selection, output)
	return c.showDownload("Restored", task, output, err)
}

func (c *CLI) showDownload(verb string, task app.Task, output string, err error) error {
	if err != nil || output == "-" {
		return err
	}
	return c.show(task, func() {
		c.printf("%s point %s of %s to %s in %s.", verb, task.RestorePointID.Short(), task.Job, output, took(task))
	})
}

// save copies what an operation answers to the destination that --output names.
func (c *CLI) save(ctx context.Context, client *api.Client, operation api.DownloadOperation, selection app.Selection, output string) (app.Task, error) {
	return c.fromAnyCopy(ctx, client, selection, func(selection app.Selection) (task app.Task, repeatable bool, err error) {
		var written int64
		regular, err := c.writeOutput(output, func(w io.Writer) (err error) {
			task, err = c.receive(ctx, client, operation, selection, func(body io.Reader) (err error) {
				written, err = io.CopyBuffer(w, body, make([]byte, copyBufferBytes))
				return err
			})
			return err
		})
		return task, regular || written == 0, err
	})
}

// receive gives consume what an operation answers, and shows the progress.
func (c *CLI) receive(ctx context.Context, client *api.Client, operation api.DownloadOperation, selection app.Selection,
	consume func(io.Reader) error,
) (app.Task, error) {
	return operation.Call(ctx, client, selection, func(id events.TaskID, body io.Reader) error {
		defer c.showProgressOf(ctx, client, id)()
		return consume(body)
	})
}

// fromAnyCopy tries a download again if its repository was at fault and another
// copy is now the best.
func (c *CLI) fromAnyCopy(ctx context.Context, client *api.Client, selection app.Selection,
	try func(app.Selection) (task app.Task, repeatable bool, err error),
) (app.Task, error) {
	task, repeatable, err := try(selection)
	if err == nil || !repeatable || selection.Repository != "" || !state.RepositoryAtFault(events.AsError(err, "")) {
		return task, err
	}
	point, lookUp := api.GetPoint.Call(ctx, client, app.PointRef{ID: selection.Point, Before: selection.Before})
	if lookUp != nil {
		return task, err
	}
	for _, other := range append(point.Copies, point.Replica) {
		if other.Problem == "" && other.RepositoryID != task.RepositoryID && len(point.Copies) > 0 {
			c.warn([]string{err.Error() + "; trying the copy in " + other.Repository})
			selection.Repository = string(other.RepositoryID)
			task, _, err = try(selection)
			break
		}
	}
	return task, err
}

// showProgressOf keeps a bar up for a task that something else is waiting for.
func (c *CLI) showProgressOf(ctx context.Context, client *api.Client, id events.TaskID) (stop func()) {
	bar := c.newBar("restore")
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for bar != nil {
			task, err := api.GetTask.Call(ctx, client, app.TaskQuery{ID: string(id), WaitMillis: pollMillis})
			if err != nil || task.Settled {
				return
			}
			bar.set(task.BytesTransferred, task.BytesTotal)
		}
	}()
	return func() {
		cancel()
		<-stopped
		bar.remove()
	}
}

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
