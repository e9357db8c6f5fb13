package mover

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/synvault/synvault/internal/bus"
	"github.com/synvault/synvault/internal/codec"
	"github.com/synvault/synvault/internal/driver"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// copy copies points from another repository into this one.
func (m *Mover) copy(ctx context.Context, to opened, request events.CopyRequested) (events.Result, error) {
	from, err := m.open(ctx, request.From)
	if err != nil {
		return events.Result{}, err
	}
	defer from.release()
	job, err := bus.Query(m.Log, func(s state.State) (state.Job, error) { return s.Job(request.JobID) })
	if err == nil {
		err = to.Claim(ctx, job.Installation, job.Job)
	}
	if err == nil {
		err = m.sweep(ctx, to, job.ID)
	}
	if err != nil {
		return events.Result{}, to.lasting(err)
	}

	copying := copying{Mover: m, from: from, to: to, meter: m.Meter(request.ID, 0)}
	for _, id := range request.Points {
		if err := copying.point(ctx, id); err != nil {
			return events.Result{}, fmt.Errorf("copy point %s to %s: %w", id.Short(), to.settings.Name, to.lasting(err))
		}
	}
	return events.Result{Bytes: copying.meter.Bytes()}, nil
}

type copying struct {
	*Mover
	from, to opened
	meter    *driver.Meter
}

func (c copying) point(ctx context.Context, id events.TaskID) error {
	point, err := bus.Query(c.Log, func(s state.State) (state.Point, error) { return s.Point(id) })
	if err != nil {
		return err
	}
	if old, stored := point.Replica(c.to.settings.ID); stored {
		if old.Damage == "" {
			return nil
		}
		// What is damaged may still be the better of the two.
		if err := c.noteFault(ctx, c.from, c.verifyPoint(ctx, c.from, point.Point, c.meter)); err != nil {
			return err
		}
	}
	original, err := c.from.ReadManifest(ctx, point.JobID, id, c.digestIn(c.from)(id))
	if err != nil {
		return c.noteFault(ctx, c.from, err)
	}
	if err := c.to.Remove(ctx, point.JobID, id); err != nil {
		return err
	}

	// What is encrypted is copied as it is. All else gets this repository's options.
	manifest := original.Manifest
	manifest.Streams, manifest.TotalBytes = slices.Clone(manifest.Streams), 0
	if !manifest.Encoding.Encrypted() {
		manifest.Encoding = c.to.settings.Encoding
	}
	for i, stream := range original.Streams {
		stored, err := c.stream(ctx, point.JobID, original.Link(stream), state.StreamFile(i, stream.Label, manifest.Encoding), manifest.Encoding)
		if err != nil {
			return err
		}
		manifest.Streams[i].Stored = stored
		manifest.TotalBytes += stored.Bytes
	}

	committed, err := c.to.Commit(ctx, manifest)
	if err != nil {
		return err
	}
	replica, err := c.to.Replica(ctx, c.to.settings, committed)
	if err == nil {
		err = c.Log.Execute(ctx, state.StorePoint{Point: point.Point, Replica: replica, Verified: true})
	}
	if err != nil {
		return err
	}
	return c.extendLock(ctx, c.to, point.JobID, point.ChainParent, replica.LockedUntil)
}

// stream copies one stream, checking it as it is read and again as it was written.
func (c copying) stream(ctx context.Context, job events.JobID, link events.Link, file string, encoding events.Encoding) (stored events.Stored, err error) {
	watch := func(r io.Reader) io.Reader { return c.meter.Reader(ctx, link.Stream.Dataset, r) }
	err = c.from.ReadStream(ctx, job, link, watch, func(r io.Reader) error {
		if link.Encoding.Suffix() != encoding.Suffix() {
			plain, err := codec.Decode(r, link.Encoding, nil)
			if err != nil {
				return err
			}
			defer plain.Close()
			encoded, err := codec.Encode(plain, encoding)
			if err != nil {
				return err
			}
			defer encoded.Close()
			r = encoded
		}
		stored, err = c.to.WriteStream(ctx, job, link.RunID, file, c.Staging.PieceBytes(), r)
		return err
	})
	if err != nil {
		return stored, c.noteFault(ctx, c.from, err)
	}
	stored.PlainBytes = link.Stream.PlainBytes
	link.Stream.Stored = stored
	return stored, c.to.ReadStream(ctx, job, link, watch, func(io.Reader) error { return nil })
}
