// Package sample makes repositories out of recorded send streams, so that the
// demo and the tests have disks to export on a machine with no ZFS.
package sample

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/synvault/synvault/internal/objectstore/directory"
	"github.com/synvault/synvault/pkg/events"
)

// Job is the name of the job in every repository that this package makes.
const Job = "web"

// Files is a small ext4 disk on three days, as e2e/export/record recorded it.
//
//go:embed *.zfs images.txt
var Files embed.FS

// Recording is a send stream, and what its zvol was at that snapshot.
type Recording struct {
	Stream []byte
	Size   int64
	SHA256 string
}

// Chains reads a folder of recordings, by zvol and oldest first.
func Chains(folder fs.FS) (map[string][]Recording, error) {
	index, err := fs.ReadFile(folder, "images.txt")
	if err != nil {
		return nil, err
	}
	chains := map[string][]Recording{}
	for line := range strings.Lines(string(index)) {
		var file string
		var recording Recording
		if _, err := fmt.Sscan(line, &file, &recording.Size, &recording.SHA256); err != nil {
			return nil, fmt.Errorf("read images.txt: %w", err)
		}
		if recording.Stream, err = fs.ReadFile(folder, file); err != nil {
			return nil, err
		}
		zvol := file[:max(0, strings.LastIndex(file, "-"))]
		chains[zvol] = append(chains[zvol], recording)
	}
	return chains, nil
}

// Write makes a repository in a new folder, with the disk of [Files] as vda of a
// VM. It returns the SHA-256 that the zvol had at the newest point.
func Write(ctx context.Context, dir string) (sha256 string, err error) {
	chains, err := Chains(Files)
	if err = errors.Join(err, directory.MakeRoot(dir)); err != nil {
		return "", err
	}
	const zvol = "tank/web/web"
	disk := events.Disk{Target: "vda", Images: []events.Image{{Dataset: zvol, Format: "raw"}}}
	repository, err := New(ctx, directory.New(dir), events.Encoding{}, &events.VM{Name: Job, Slug: Job, Disks: []events.Disk{disk}})
	if err != nil {
		return "", err
	}
	for _, day := range chains["disk"] {
		if _, err := repository.Add(ctx, map[string]io.Reader{zvol: bytes.NewReader(day.Stream)}); err != nil {
			return "", err
		}
		sha256 = day.SHA256
	}
	return sha256, nil
}
