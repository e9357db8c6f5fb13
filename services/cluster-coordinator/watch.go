package coordinator

import (
	"context"
	"time"

	"github.com/synvault/synvault/internal/partition"
	"github.com/synvault/synvault/pkg/events"
)

// watch notices writes that a load would wipe out and no safety backup has.
type watch struct {
	partitions partitions
	marks      []string
	// until is how long to look: a small cluster is backed up in less time than
	// lies between two writes.
	until time.Time
}

func (r *restore) watch(ctx context.Context) (watch, error) {
	w := watch{partitions: r.partitions, marks: make([]string, len(r.partitions))}
	err := r.partitions.each(ctx, func(ctx context.Context, id int, p partition.Partition) (err error) {
		if err := p.Ready(ctx); err != nil {
			return err
		}
		w.marks[id-1], err = p.Mark(ctx)
		return err
	})
	w.until = time.Now()
	return w, err
}

func (w watch) checkAll(ctx context.Context) error {
	select {
	case <-time.After(time.Until(w.until)):
		return w.partitions.each(ctx, w.check)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (w watch) check(ctx context.Context, id int, p partition.Partition) error {
	mark, err := p.Mark(ctx)
	if err == nil && mark != w.marks[id-1] {
		return events.Errorf(events.CodeRestoreRefused,
			"it was written to after the flag went up, so writers are still active: stop them, or give the cluster a stop hook or gates")
	}
	return err
}
