package coordinator

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/synvault/synvault/internal/bundle"
	"github.com/synvault/synvault/internal/driver"
	"github.com/synvault/synvault/internal/source"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// maxLoggedKeys bounds the conflicts in a report that goes into the log.
const maxLoggedKeys = 5000

// roles makes the coordinator both the runner and the restorer of clusters.
type roles struct{ backups, restores driver.Role }

func (r roles) of(task state.Task) driver.Role {
	if task.Noun == events.TaskRestore || task.Noun == events.TaskDrill {
		return r.restores
	}
	return r.backups
}

func (r roles) Perform(ctx context.Context, task state.Task) (events.Result, error) {
	return r.of(task).Perform(ctx, task)
}

func (r roles) Settle(ctx context.Context, task state.Task) ([]string, error) {
	return r.of(task).Settle(ctx, task)
}

// Inspect implements [source.Source].
func (c *Coordinator) Inspect(_ context.Context, wanted events.Source) ([]events.Found, error) {
	names := c.names()
	if wanted.Name != "" {
		if _, err := c.cluster(wanted.Name); err != nil {
			return nil, err
		}
		names = []string{wanted.Name}
	}
	var found []events.Found
	for _, name := range names {
		found = append(found, events.Found{Source: events.Source{Kind: events.SourceCluster, Name: name, Host: c.Worker.Host}})
	}
	return found, nil
}

// Capture implements [source.Source]. A point's streams are a bundle's images.
func (c *Coordinator) Capture(ctx context.Context, run events.RunRequested) (source.Capture, error) {
	s := c.jobSpool(run.Job)
	if err := s.create(); err != nil {
		return source.Capture{}, err
	}
	b, err := c.backUp(ctx, run.Job.Source.Name, s)
	if err != nil {
		return source.Capture{}, err
	}
	snapshot := events.Snapshot{
		TakenAt:              b.at.UTC(),
		QuiesceSkippedReason: "a cluster needs no freeze: each partition is copied between two transactions",
		Cluster:              &events.Cluster{Name: b.cluster, Partitions: b.images},
	}
	for i, image := range b.images {
		snapshot.Streams = append(snapshot.Streams, events.Stream{
			Dataset: fmt.Sprintf("%s/partition-%d", b.cluster, i+1), Role: events.RolePartition,
			Label: bundle.FileName(i + 1), EstimatedBytes: image.SizeBytes,
		})
	}
	open := func(_ context.Context, stream int) (io.ReadCloser, error) {
		file, err := os.Open(s.zipped(stream + 1))
		if err != nil {
			return nil, err
		}
		return struct {
			io.Reader
			io.Closer
		}{bundle.Verified(file, stream+1, b.images[stream]), file}, nil
	}
	return source.Capture{Snapshot: snapshot, Warnings: b.warnings, Open: open}, nil
}

// Settle implements [source.Source]. A cluster has no anchor.
func (c *Coordinator) Settle(_ context.Context, anchoring source.Anchoring) ([]string, error) {
	return nil, c.jobSpool(anchoring.Job).remove()
}

func (c *Coordinator) jobSpool(job events.Job) spool { return c.spool(fmt.Sprintf("job-%x", job.ID)) }

// Restore implements [source.Target].
func (c *Coordinator) Restore(ctx context.Context, point source.Restore) (events.Result, error) {
	to := point.Destination
	name := cmp.Or(to.Name, point.Point.Source.Name)
	report, err := c.restore(ctx, request{cluster: name, force: to.Force, dryRun: to.DryRun, noMigrate: to.NoMigrate, drill: point.Drill},
		func(slots []bundle.Slot) (bundle.Manifest, error) { return unpackPoint(ctx, point, slots) })
	if err != nil {
		return events.Result{}, err
	}
	report = abridged(report)
	encoded, err := json.Marshal(report)
	return events.Result{Warnings: report.Warnings, Restored: &events.Restored{Name: name, Report: encoded}}, err
}

// Discard implements [source.Target]. A restore removes its own spool, or
// else the next process does.
func (*Coordinator) Discard(context.Context, events.RestoreRequested) ([]string, error) {
	return nil, nil
}

// WriteBundle is the [source.Format] of a cluster's point.
func WriteBundle(ctx context.Context, point source.Restore, w io.Writer) error {
	manifest, err := manifestOf(point.Plan)
	if err != nil {
		return err
	}
	return bundle.Write(w, manifest, func(id int, w io.Writer) error {
		return point.Read(ctx, point.Plan.Chains[id-1][0], func(r io.Reader) error {
			_, err := io.Copy(w, r)
			return err
		})
	})
}

func unpackPoint(ctx context.Context, point source.Restore, slots []bundle.Slot) (bundle.Manifest, error) {
	manifest, err := manifestOf(point.Plan)
	if err := cmp.Or(err, manifest.Fits(len(slots))); err != nil {
		return manifest, err
	}
	for i, slot := range slots {
		err := point.Read(ctx, point.Plan.Chains[i][0], func(r io.Reader) error {
			sum, err := bundle.Inflate(r, slot.Path, slot.Limit)
			return cmp.Or(err, sum.Match(i+1, manifest.Partitions[i+1]))
		})
		if err != nil {
			return manifest, fmt.Errorf("partition %d: %w", i+1, err)
		}
	}
	return manifest, nil
}

func manifestOf(plan events.Plan) (bundle.Manifest, error) {
	cluster := plan.Manifest.Cluster
	if cluster == nil || len(cluster.Partitions) != len(plan.Chains) ||
		slices.ContainsFunc(plan.Chains, func(chain []events.Link) bool { return len(chain) != 1 }) {
		return bundle.Manifest{}, events.Errorf(events.CodeDamaged, "the point's manifest does not give one stream for each partition")
	}
	manifest := bundle.NewManifest(plan.Manifest.TakenAt, cluster.Partitions)
	return manifest, manifest.Fits(len(plan.Chains))
}

// abridged returns a report that fits in an event.
func abridged(report events.ClusterReport) events.ClusterReport {
	keys := 0
	for i, conflict := range report.PointerConflicts {
		if keys += 1 + len(conflict.LoserKeys); keys > maxLoggedKeys {
			report.Warnings = append(slices.Clip(report.Warnings), fmt.Sprintf(
				"%d more conflicts are left out: after a restore they are in the coordinator's last-report.json, and a dry run of the point as a bundle lists them",
				len(report.PointerConflicts)-i))
			report.PointerConflicts = report.PointerConflicts[:i]
			break
		}
	}
	return report
}
