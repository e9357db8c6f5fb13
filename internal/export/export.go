// Package export gets a disk out of a restore point with no ZFS, as a raw image.
//
// A client that has a file to write takes [Streams] and does [Assemble] itself,
// so that holes never cross the network. Any other takes [Image].
package export

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/synvault/synvault/internal/direct"
	"github.com/synvault/synvault/internal/repository"
	"github.com/synvault/synvault/internal/source"
	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/sendstream"
)

// Streams is the [source.Format] that writes the send streams of one disk back
// to back, from its full stream to the point's own.
func Streams(ctx context.Context, restore source.Restore, w io.Writer) error {
	chain, err := choose(restore.Plan, restore.Destination.Disk)
	if err != nil {
		return err
	}
	for _, link := range chain {
		err := restore.Read(ctx, link, func(stream io.Reader) error {
			var begin [sendstream.RecordBytes]byte
			if _, err := io.ReadFull(stream, begin[:]); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
				return explain(fmt.Errorf("%w: %s stops before its first record", sendstream.ErrDamaged, link.Stream.File))
			} else if err != nil {
				return err
			}
			header, err := sendstream.ParseHeader(&begin)
			if err != nil {
				return explain(err)
			}
			if err := repository.CheckHeader(restore.Plan.Manifest.JobID, link, header); err != nil {
				return err
			}
			if _, err := w.Write(begin[:]); err != nil {
				return err
			}
			_, err = io.Copy(w, stream)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Assemble makes an empty file the sparse image of what [Streams] wrote.
func Assemble(file *os.File, streams io.Reader) error {
	buffer, giveBack, err := direct.BorrowBuffer()
	if err != nil {
		return err
	}
	defer giveBack()
	_, err = sendstream.Extract(keptFile{sparseFile{file}, buffer}, streams)
	if mayBeRot(err) {
		if _, broken := io.Copy(io.Discard, streams); broken != nil {
			return broken
		}
	}
	return explain(err)
}

// mayBeRot reports whether a stream should be read to its end in spite of err.
// Only there can its SHA-256 name the file, and have its point marked as damaged.
func mayBeRot(err error) bool {
	return errors.Is(err, sendstream.ErrDamaged) || errors.Is(err, sendstream.ErrUnsupported)
}

// explain gives a failure to read a stream its code, and says what to do next.
func explain(err error) error {
	switch {
	case errors.Is(err, sendstream.ErrDamaged), errors.Is(err, sendstream.ErrWrongBase):
		return events.Errorf(events.CodeDamaged, "%w; `synvault verify` shows which points are sound", err)
	case errors.Is(err, sendstream.ErrUnsupported), errors.Is(err, sendstream.ErrEncrypted), errors.Is(err, sendstream.ErrNotVolume):
		return needsZFS("%w", err)
	}
	return err
}

// needsZFS refuses what a restore can bring back and an export cannot.
func needsZFS(format string, args ...any) error {
	return events.Errorf(events.CodeInvalid, format+"; use `synvault restore` on a host with ZFS", args...)
}
