package driver

import (
	"context"
	"slices"

	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// clearStaging removes what is staged for a task, and for any earlier one of
// this host: a mover may have written late, or the log be an older copy.
func (p Process) clearStaging(ctx context.Context, task events.TaskID) error {
	if err := p.Staging.Purge(ctx, p.Worker.Host, task); err != nil {
		return err
	}
	others, err := p.Staging.Tasks(ctx, p.Worker.Host)
	if err != nil || len(others) == 0 {
		return err
	}
	// Another process of this host may know of a task that this one does not yet.
	if err := p.Log.CatchUp(ctx); err != nil {
		return err
	}
	p.Log.View(func(s state.State) {
		others = slices.DeleteFunc(others, func(id events.TaskID) bool {
			other, err := s.Task(id)
			return err == nil && other.OnHost.Open
		})
	})
	for _, id := range others {
		if err := p.Staging.Purge(ctx, p.Worker.Host, id); err != nil {
			return err
		}
	}
	return nil
}
