package coordinator

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"time"

	"github.com/synvault/synvault/internal/dbimage"
	"github.com/synvault/synvault/internal/partition"
	"github.com/synvault/synvault/internal/stall"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// overwrite is the part of a restore during which the cluster is down.
func (r *restore) overwrite(ctx context.Context) error {
	defer stall.Pause(ctx)() // every connection and hook has a deadline of its own
	if r.detached {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		ctx = r.life
	}
	release, err := r.target.claim()
	if err != nil {
		return err
	}
	defer release()
	err = r.underFlag(ctx, r.target, r.manifest.Fingerprint(), func(attempt events.Attempt) error {
		if err := r.target.hook(ctx, "stop", r.target.Stop); err != nil {
			return err
		}
		return r.replace(ctx, attempt)
	})
	if err != nil {
		return err
	}
	err = r.target.hook(r.life, "start", r.target.Start)
	r.report.FinishedAtMillis = time.Now().UnixMilli()
	reportPath := r.keepReport()
	if err != nil {
		return events.Errorf(events.CodeRestoreFailed, "cluster %s is restored and the report is in %s, but %w; to run it again: synvault cluster resume %[1]s",
			r.target.name, reportPath, err)
	}
	return nil
}

// replace saves what the stopped cluster holds, and loads the images.
func (r *restore) replace(ctx context.Context, attempt events.Attempt) error {
	watch, err := r.watch(ctx)
	if err != nil {
		return err
	}
	// Whatever arrived while the images were being prepared counts too.
	found, err := r.survey(ctx)
	if err != nil {
		return err
	}
	if err := r.permit(found, r.knownFlag(r.target.name)); err != nil {
		return err
	}
	safety := ""
	if r.force || found.occupied != 0 {
		if safety, err = r.takeSafetyBackup(ctx); err != nil {
			return fmt.Errorf("take the safety backup: %w", err)
		}
		watch.until = watch.until.Add(r.quiet)
	}
	if err := watch.checkAll(ctx); err != nil {
		if safety != "" {
			err = errors.Join(err, os.Remove(safety)) // it undoes nothing
		}
		return err
	}

	for i, p := range r.partitions {
		if err := watch.check(ctx, i+1, p); err != nil {
			return fmt.Errorf("partition %d: %w", i+1, err)
		}
		if err := r.Log.Execute(ctx, state.BeginLoad{Attempt: attempt, Partition: i + 1, SafetyBackup: safety}); err != nil {
			return err
		}
		if err := r.load(ctx, i+1, p); err != nil {
			return fmt.Errorf("load partition %d: %w", i+1, err)
		}
	}
	flag := r.knownFlag(r.target.name)
	r.report.SafetyBackup, r.report.Undo = flag.SafetyBackup, flag.Undo()
	if safety != flag.SafetyBackup {
		r.warn("an earlier restore had halted half-way; what it left is saved in %s", safety)
	}
	return nil
}

// load does not take rqlite's word for success, and reads the partition back.
func (r *restore) load(ctx context.Context, id int, p partition.Partition) error {
	start := time.Now()
	if err := p.Load(ctx, r.spool.image(id)); err != nil {
		return err
	}
	r.report.Partitions[id-1].LoadMillis = time.Since(start).Milliseconds()
	census, err := dbimage.Census(ctx, p)
	if err != nil {
		return fmt.Errorf("read it back: %w", err)
	}
	if !maps.Equal(census, r.census[id-1]) {
		return errors.New("it does not hold the rows that were loaded: the load was lost, or writers are still active")
	}
	return nil
}
