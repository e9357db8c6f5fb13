package coordinator

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/synvault/synvault/internal/bundle"
	"github.com/synvault/synvault/internal/dbimage"
	"github.com/synvault/synvault/internal/migrate"
	"github.com/synvault/synvault/internal/partition"
	"github.com/synvault/synvault/internal/stall"
	"github.com/synvault/synvault/pkg/events"
)

// request says what to restore onto, and how.
type request struct {
	cluster                  string
	force, dryRun, noMigrate bool
	// drill is a dry run that does not even look at the cluster.
	drill bool
	// detached lets the loads go on after the caller has left.
	detached bool
}

// unpacker fills the slots with a backup's images, as [bundle.Read] does.
type unpacker func(slots []bundle.Slot) (bundle.Manifest, error)

func fromBundle(r io.Reader) unpacker {
	return func(slots []bundle.Slot) (bundle.Manifest, error) { return bundle.Read(r, slots) }
}

// restore is one attempt at restoring a cluster.
type restore struct {
	*Coordinator
	request
	target     *cluster
	partitions partitions
	spool      spool
	manifest   bundle.Manifest
	// census is what each partition must hold after its load.
	census []map[string]string
	report events.ClusterReport
}

// restore does all that can fail on copies, and only then touches the cluster.
func (c *Coordinator) restore(ctx context.Context, request request, unpack unpacker) (events.ClusterReport, error) {
	target, err := c.cluster(request.cluster)
	if err != nil {
		return events.ClusterReport{}, err
	}
	all, err := target.open()
	if err != nil {
		return events.ClusterReport{}, err
	}
	defer all.close()
	r := &restore{Coordinator: c, request: request, target: target, partitions: all, census: make([]map[string]string, len(all))}
	r.report = events.ClusterReport{StartedAtMillis: time.Now().UnixMilli(), DryRun: r.dryRun || r.drill, Repairs: events.NoRepairs()}
	for i := range all {
		r.report.Partitions = append(r.report.Partitions, events.PartitionReport{PartitionID: i + 1})
	}
	err = c.withSpool(func(s spool) error {
		r.spool = s
		if err := r.prepare(ctx, unpack); err != nil {
			return events.AsError(fmt.Errorf("cluster %s was left as it is: %w", target.name, err), events.CodeRestoreRefused)
		}
		r.report.FinishedAtMillis = time.Now().UnixMilli()
		if r.report.DryRun {
			return nil
		}
		return r.overwrite(ctx)
	})
	return r.report, err
}

// prepare leaves in the spool the images exactly as they are to be loaded.
func (r *restore) prepare(ctx context.Context, unpack unpacker) error {
	flag, err := r.flag(ctx, r.target)
	if err != nil {
		return err
	}
	var found survey
	if !r.drill {
		// A partition that cannot be watched should say so while it still serves.
		if _, err := r.watch(ctx); err != nil {
			return err
		}
		if found, err = r.survey(ctx); err != nil {
			return err
		}
	}
	// Unless this may be a second try, there is no need to wait for the upload.
	if err := r.permit(found, flag); err != nil && !r.dryRun && flag.PartlyLoaded == "" {
		return err
	}

	slots, images := make([]bundle.Slot, len(r.partitions)), make([]string, len(r.partitions))
	for i, p := range r.partitions {
		images[i] = r.spool.image(i + 1)
		slots[i] = bundle.Slot{Path: images[i], Limit: r.target.limit(p)}
	}
	if r.manifest, err = unpack(slots); err != nil {
		return err
	}
	defer stall.Pause(ctx)() // the rest is work on local files
	if err := r.permit(found, flag); err != nil {
		if !r.dryRun {
			return err
		}
		r.warn("%s", err)
	}
	err = r.partitions.eachOnACore(ctx, func(ctx context.Context, id int, _ partition.Partition) error {
		return dbimage.Check(ctx, r.spool.image(id), dbimage.Indexes)
	})
	if err != nil {
		return fmt.Errorf("in the backup, %w", err)
	}
	if err := r.adapt(ctx, found.schema, images); err != nil {
		return err
	}
	return r.partitions.eachOnACore(ctx, r.measure)
}

// adapt migrates and reconciles the images.
func (r *restore) adapt(ctx context.Context, schema migrate.Set, images []string) error {
	if r.manifest.SafetyBackupOf == r.target.name {
		r.warn("this is a safety backup, so it is loaded exactly as it was taken")
		return nil
	}
	if !r.drill {
		if err := r.migrate(ctx, schema); err != nil {
			return err
		}
	}
	repairs, err := r.target.profile.Reconcile(ctx, images)
	if err != nil {
		return fmt.Errorf("reconcile the partitions: %w", err)
	}
	repairs.Warnings = slices.Concat(r.report.Warnings, repairs.Warnings)
	r.report.Repairs = repairs
	return nil
}

// measure looks at a finished image, which migration may have made larger.
func (r *restore) measure(ctx context.Context, id int, p partition.Partition) error {
	if err := dbimage.Within(r.spool.image(id), r.target.limit(p)); err != nil {
		return err
	}
	return dbimage.With(r.spool.image(id), func(image dbimage.DB) (err error) {
		r.census[id-1], err = dbimage.Census(ctx, image)
		return err
	})
}

func (r *restore) warn(format string, args ...any) {
	r.report.Warnings = append(r.report.Warnings, fmt.Sprintf(format, args...))
}
