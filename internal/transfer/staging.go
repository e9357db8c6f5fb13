// Package transfer moves streams between a host and a repository as segments in
// a staging store. The host drives both directions through a small window, so
// staging and memory stay bounded and an outage only pauses the transfer.
package transfer

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/synvault/synvault/internal/bus"
	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/digest"
	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/internal/stall"
	"github.com/synvault/synvault/pkg/events"
)

// Staging is where segments wait.
type Staging struct {
	Store    objectstore.Store
	Settings config.Staging
}

func folder(host events.Host, task events.TaskID) string { return string(host) + "/" + string(task) }

func key(segment bus.Segment) string {
	return fmt.Sprintf("%s/%08d", folder(segment.Host, segment.Task), segment.Serial)
}

// Purge removes whatever is staged for a task.
func (s Staging) Purge(ctx context.Context, host events.Host, task events.TaskID) error {
	if err := s.Store.RemoveAll(ctx, folder(host, task)); err != nil {
		return fmt.Errorf("clear staging: %w", err)
	}
	return nil
}

// Tasks lists those of a host that have something staged.
func (s Staging) Tasks(ctx context.Context, host events.Host) (tasks []events.TaskID, err error) {
	for object, err := range s.Store.List(ctx, string(host)) {
		if err != nil {
			return nil, fmt.Errorf("list staging: %w", err)
		}
		// Only what synvault staged has a key of this form.
		if parts := strings.Split(object.Key, "/"); len(parts) == 3 && uuid.Validate(parts[1]) == nil {
			tasks = append(tasks, events.TaskID(parts[1]))
		}
	}
	slices.Sort(tasks)
	return slices.Compact(tasks), nil
}

// Fill stages a segment. One that is already there will do: it has the same bytes.
func (s Staging) Fill(ctx context.Context, segment bus.Segment, r io.Reader) error {
	if _, err := s.Store.Create(ctx, key(segment), r); !errors.Is(err, objectstore.ErrExists) {
		return lasting(err)
	}
	return nil
}

// remote reports whether staging lies beyond a link that may go down.
func (s Staging) remote() bool { return strings.HasPrefix(s.Settings.Location, "s3://") }

// remove deletes a segment that has served its purpose.
func (s Staging) remove(ctx context.Context, segment bus.Segment) error {
	remove := s.Store.Remove
	if recycler, can := s.Store.(objectstore.Recycler); can {
		remove = recycler.Recycle
	}
	_, err := stall.Persist(ctx, func() (struct{}, error) { return struct{}{}, lasting(remove(ctx, key(segment))) })
	return err
}

// lasting gives a code to the errors of staging that waiting will not cure.
func lasting(err error) error {
	switch {
	case events.CodeOf(err) != "":
		return err
	case errors.Is(err, objectstore.ErrFull):
		return events.Errorf(events.CodeTransferFailed,
			"staging has no room; free some, or set staging.location or a smaller staging.segment_size: %w", err)
	case errors.Is(err, objectstore.ErrDenied):
		return events.Errorf(events.CodeTransferFailed, "staging: %w", err)
	}
	return err
}

func (s Staging) open(ctx context.Context, segment bus.Segment) (io.ReadCloser, error) {
	staged, err := s.Store.Open(ctx, objectstore.Ref{Key: key(segment)}, 0, -1)
	if errors.Is(err, objectstore.ErrNotFound) {
		return nil, events.Errorf(events.CodeTransferFailed,
			"segment %s is not in staging; host and mover must have the same staging.location", key(segment))
	} else if err != nil {
		return nil, lasting(fmt.Errorf("read staging: %w", err))
	}
	return staged, nil
}

// Open reads a staged segment of a backup. The reader fails at its end unless
// the bytes are those that the host wrote.
func (s Staging) Open(ctx context.Context, segment bus.Segment) (io.ReadCloser, error) {
	staged, err := s.open(ctx, segment)
	if err != nil {
		return nil, err
	}
	return &checkedSegment{ReadCloser: staged, want: segment}, nil
}

type checkedSegment struct {
	io.ReadCloser
	want bus.Segment
	size int64
	crc  uint32
}

func (c *checkedSegment) Read(p []byte) (int, error) {
	const cached = 256 << 10 // what is summed is then still in the core's cache
	n, err := c.ReadCloser.Read(p[:min(len(p), cached)])
	c.size += int64(n)
	c.crc = crc32.Update(c.crc, digest.Castagnoli, p[:n])
	if c.size > c.want.Size || err == io.EOF && (c.size != c.want.Size || c.crc != c.want.CRC32C) {
		return 0, events.Errorf(events.CodeTransferFailed, "segment %s was damaged in staging", key(c.want))
	}
	return n, err
}
