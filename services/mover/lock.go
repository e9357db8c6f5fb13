package mover

import (
	"context"
	"time"

	"github.com/synvault/synvault/internal/bus"
	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/internal/stall"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// confirmLock sets settings.Locked only if the store confirms Object Lock and a
// retention applies.
func confirmLock(ctx context.Context, store objectstore.Locker, settings *events.Repository) (warnings []string, err error) {
	locking, err := store.Locking(ctx)
	if err != nil {
		return nil, unreachable(*settings, err)
	}
	settings.Locked = locking.Enabled && (settings.LockDays > 0 || locking.Default > 0)
	switch {
	case settings.LockDays > 0 && !locking.Enabled:
		return nil, events.Errorf(events.CodeInvalid, "the bucket does not have Object Lock, so --lock-days would protect nothing")
	case locking.Enabled && !settings.Locked:
		return []string{"the bucket has Object Lock but no retention applies, so points are not immutable; set --lock-days"}, nil
	}
	return nil, nil
}

// extendLock retains the chain beneath a new point for as long as the point itself.
func (m *Mover) extendLock(ctx context.Context, repo opened, job events.JobID, parent events.TaskID, until time.Time) error {
	if parent == "" || until.IsZero() || repo.settings.LockDays == 0 {
		return nil
	}
	locked := state.LockChain{JobID: job, RepositoryID: repo.settings.ID, Until: until}
	for _, point := range bus.Read(m.Log, func(s state.State) []state.Point { return s.ChainOf(parent) }) {
		manifest, err := repo.ReadManifest(ctx, job, point.ID, m.digestIn(repo)(point.ID))
		if err != nil {
			return err
		}
		for _, ref := range manifest.Objects() {
			if err := repo.Store.Retain(ctx, ref, until); err != nil {
				return err
			}
			stall.Touch(ctx)
		}
		locked.Points = append(locked.Points, point.ID)
	}
	return m.Log.Execute(ctx, locked)
}
