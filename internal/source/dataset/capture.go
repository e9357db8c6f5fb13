package dataset

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/synvault/synvault/internal/source"
	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/zfs"
)

// Freeze calls snapshot once, while whatever writes to the datasets is held still.
type Freeze func(ctx context.Context, snapshot func(context.Context) error) error

// Capture takes the snapshot and holds it. Nothing but the snapshot itself
// happens inside freeze, which may be nil.
func (p *Prepared) Capture(ctx context.Context, freeze Freeze) (source.Capture, error) {
	var err error
	if freeze == nil {
		err = p.take(ctx)
	} else {
		_, _ = p.settings() // a frozen guest shares the cores with nothing of ours; measure gets the error
		err = freeze(ctx, p.take)
	}
	if err != nil {
		return source.Capture{}, err
	}
	snapshots := p.snapshots()
	var measuring errgroup.Group
	measuring.Go(func() error { return p.measure(ctx, snapshots) })
	held, err := p.host.zfs.Hold(ctx, zfs.NewBatch(snapshots, nil))
	if err := cmp.Or(err, measuring.Wait()); err != nil {
		return source.Capture{}, events.AsError(err, events.CodeSnapshotFailed)
	}
	streams := slices.Clone(p.snapshot.Streams)
	return source.Capture{
		Snapshot: p.snapshot,
		Warnings: p.warnings,
		Open: func(ctx context.Context, i int) (io.ReadCloser, error) {
			return held.Send(ctx, zfs.Send{Snapshot: snapshots[i], Base: streams[i].IncrementalFrom, Flags: zfs.SendFlags(streams[i].SendFlags)})
		},
	}, nil
}

func (p *Prepared) snapshots() []string {
	names := make([]string, len(p.snapshot.Streams))
	for i, stream := range p.snapshot.Streams {
		names[i] = stream.Dataset + "@" + p.snapshot.Name
	}
	return names
}

func (p *Prepared) take(ctx context.Context) error {
	p.snapshot.TakenAt = time.Now().UTC()
	err := p.host.zfs.Snapshot(ctx, p.snapshots(), map[string]string{
		installationProperty: string(p.run.Installation),
		jobProperty:          string(p.run.Job.ID),
		runProperty:          string(p.run.ID),
	})
	if err != nil {
		return events.AsError(err, events.CodeSnapshotFailed)
	}
	return nil
}

// measure fills in what is known only once the snapshots exist.
func (p *Prepared) measure(ctx context.Context, snapshots []string) error {
	// These come first: a dataset that was renamed before they were read must be missed below.
	settings, err := p.settings()
	if err != nil {
		return err
	}
	properties := []string{"guid", "referenced"}
	for _, stream := range p.snapshot.Streams {
		if name := sizeProperty(stream); !slices.Contains(properties, name) {
			properties = append(properties, name)
		}
	}
	found, err := p.host.zfs.Get(ctx, snapshots, properties...)
	if err != nil {
		return err
	}
	for i, name := range snapshots {
		stream, values := &p.snapshot.Streams[i], found[name]
		if values == nil {
			return events.Errorf(events.CodeSnapshotFailed, "%s was renamed just as it was snapshotted: run the backup again", stream.Dataset)
		}
		stream.GUID, stream.Properties = values["guid"].Value, settings[stream.Dataset]
		stream.ReferencedBytes = values.Number("referenced")
		stream.EstimatedBytes = values.Number(sizeProperty(*stream))
	}
	return nil
}

// sizeProperty estimates a stream's size without a zfs send -n for each.
func sizeProperty(stream events.Stream) string {
	if stream.IncrementalFrom == "" {
		return "referenced"
	}
	return "written" + strings.TrimPrefix(stream.IncrementalFrom, stream.Dataset)
}
