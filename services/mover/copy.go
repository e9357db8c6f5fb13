package mover

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/synvault/synvault/internal/codec"
	"github.com/synvault/synvault/internal/driver"
	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/internal/repository"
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
	job, err := m.Log.Find(state.State.Job, request.JobID)
	if err == nil {
		err = to.Claim(ctx, job.Installation, job.Job)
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

// point makes sure that a point has been read back from the target, and lists it there.
func (c copying) point(ctx context.Context, id events.TaskID) error {
	point, err := c.Log.Find(state.State.Point, id)
	if err != nil {
		return err
	}
	old, listed := point.Replica(c.to.settings.ID)
	if listed && old.Damage+old.Absence == "" {
		return nil
	}

	// It may be there: copied just before a crash, or put right by hand.
	manifest, err := c.to.ReadManifest(ctx, point.JobID, id, old.ManifestSHA256)
	if err == nil {
		err = c.verifyPoint(ctx, c.to, point.Point, c.meter)
	}
	if fault, isFault := errors.AsType[*repository.Fault](err); isFault {
		manifest, err = c.rewrite(ctx, point.Point, listed || fault.Condition == events.Damaged)
	}
	if err == nil {
		err = c.to.Tidy(ctx, point.JobID, id)
	}
	if err != nil {
		return err
	}

	replica, err := c.to.Replica(ctx, c.to.settings, manifest)
	if err == nil {
		err = c.Log.Execute(ctx, state.StorePoint{Point: point.Point, Replica: replica, Verified: true})
	}
	if err != nil {
		return err
	}
	return c.extendLock(ctx, c.to, point.JobID, point.ChainParent, replica.LockedUntil)
}

// rewrite writes a point into the target, in place of whatever is there.
func (c copying) rewrite(ctx context.Context, point events.Point, replacing bool) (repository.Manifest, error) {
	original, err := c.readManifest(ctx, c.from, point.JobID, point.ID)
	if err == nil && replacing {
		// What is damaged may still be the better of the two.
		err = c.verifyPoint(ctx, c.from, point, c.meter)
	}
	if err != nil {
		return original, c.noteFault(ctx, c.from, err)
	}
	// The target may have been unmounted since the last point.
	if err := checkIdentity(ctx, c.to); err != nil {
		return original, err
	}
	// Only what was seen to be in the way is removed, so that a mover which is
	// paused here and replaced does not wake to delete its successor's work.
	occupied, err := c.to.Occupied(ctx, point.JobID, point.ID)
	if occupied {
		err = c.to.Remove(ctx, point.JobID, point.ID)
	}
	// A lock keeps the streams of a copy that was cut short. They are passed over.
	if err != nil && (replacing || !errors.Is(err, objectstore.ErrLocked)) {
		return original, err
	}

	// What is encrypted is copied as it is. All else gets the target's options.
	manifest := original.Manifest
	manifest.Streams, manifest.TotalBytes = slices.Clone(manifest.Streams), 0
	if !manifest.Encoding.Encrypted() {
		manifest.Encoding = c.to.settings.Encoding
	}
	for i, stream := range original.Streams {
		file, err := c.freeFile(ctx, manifest, i)
		if err == nil {
			manifest.Streams[i].Stored, err = c.stream(ctx, point.JobID, original.Link(stream), file, manifest.Encoding)
		}
		if err != nil {
			return original, err
		}
		manifest.TotalBytes += manifest.Streams[i].Bytes
	}
	return c.to.Commit(ctx, manifest)
}

// freeFile returns a name for a stream that no earlier try has taken.
func (c copying) freeFile(ctx context.Context, manifest events.Manifest, stream int) (string, error) {
	usual := state.StreamFile(stream, manifest.Streams[stream].Label, manifest.Encoding)
	for file, try := usual, 2; ; try++ {
		_, err := c.to.Store.Stat(ctx, objectstore.Ref{Key: repository.FilePath(manifest.JobID, manifest.RunID, file)})
		if errors.Is(err, objectstore.ErrNotFound) {
			return file, nil
		} else if err != nil {
			return "", err
		}
		file = strings.Replace(usual, "-", fmt.Sprintf("-%d-", try), 1)
	}
}

// stream copies one stream, checking it as it is read and again as it was written.
func (c copying) stream(ctx context.Context, job events.JobID, link events.Link, file string, encoding events.Encoding) (stored events.Stored, err error) {
	watch := func(r io.Reader) io.Reader { return c.meter.Reader(ctx, link.Stream.Dataset, r) }
	err = c.from.ReadStream(ctx, job, link, watch, func(r io.Reader) error {
		return recode(r, link.Encoding, encoding, func(r io.Reader) (err error) {
			stored, err = c.to.WriteStream(ctx, job, link.RunID, file, min(c.Staging.PieceBytes(), objectstore.CreateLimit), r)
			return c.to.lasting(err)
		})
	})
	if _, isFault := errors.AsType[*repository.Fault](err); !isFault && events.CodeOf(err) == events.CodeDamaged {
		// It does not decompress. Only its digest proves which file is at fault.
		err = errors.Join(c.from.ReadStream(ctx, job, link, watch, skip), err)
	}
	if err != nil {
		return stored, c.noteFault(ctx, c.from, err)
	}
	stored.PlainBytes = link.Stream.PlainBytes
	link.Stream.Stored = stored
	return stored, c.to.ReadStream(ctx, job, link, watch, skip)
}

func skip(io.Reader) error { return nil }

// recode gives consume r in another encoding.
func recode(r io.Reader, from, to events.Encoding, consume func(io.Reader) error) error {
	if from.Suffix() == to.Suffix() {
		return consume(r)
	}
	if from.Compressed == to.Compressed {
		from.Compressed, to.Compressed = false, false
	}
	plain, err := codec.Decode(r, from, nil)
	if err != nil {
		return err
	}
	defer plain.Close()
	encoded, err := codec.Encode(plain, to)
	if err != nil {
		return err
	}
	defer encoded.Close()
	return consume(encoded)
}
