package mover

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/internal/repository"
	"github.com/synvault/synvault/internal/stall"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// confirmLock sets settings.Locked only if the store confirms Object Lock and a
// retention applies.
func confirmLock(locking objectstore.Locking, settings *events.Repository) (warnings []string, err error) {
	settings.Locked = locking.Enabled && (settings.LockDays > 0 || locking.Default > 0)
	switch {
	case settings.LockDays > 0 && !locking.Enabled:
		return nil, events.Errorf(events.CodeInvalid,
			"the bucket does not confirm that it has Object Lock, so --lock-days would protect nothing; make a new one with --create-bucket")
	case settings.Locked || settings.ReadOnly || settings.Kind != events.RepositoryS3:
		return nil, nil
	case locking.Enabled:
		return []string{"the bucket has Object Lock but no retention applies, so points are not immutable; set --lock-days"}, nil
	}
	return []string{"the bucket has no Object Lock, so points are not immutable"}, nil
}

// extendLock retains all that a new point needs for as long as the point itself.
func (m *Mover) extendLock(ctx context.Context, repo opened, job events.JobID, parent events.TaskID, until time.Time) error {
	if until.IsZero() || repo.settings.LockDays == 0 {
		return nil
	}
	locked := state.LockChain{JobID: job, RepositoryID: repo.settings.ID, Until: until}
	var requests errgroup.Group
	requests.SetLimit(smallRequests)
	for _, point := range m.Log.Read(func(s state.State) []state.Point { return s.ChainOf(parent) }) {
		locked.Points = append(locked.Points, point.ID)
		requests.Go(func() error {
			manifest, err := m.readManifest(ctx, repo, job, point.ID)
			if err != nil {
				return err
			}
			return retain(ctx, repo, manifest.Objects(), until)
		})
	}
	err := requests.Wait()
	if err == nil && len(locked.Points) > 0 {
		err = m.Log.Execute(ctx, locked)
	}
	return errors.Join(err, retain(ctx, repo, repository.Signposts(job), until))
}

func retain(ctx context.Context, repo opened, refs []objectstore.Ref, until time.Time) error {
	for _, ref := range refs {
		if err := repo.Store.Retain(ctx, ref, until); err != nil {
			return err
		}
		stall.Touch(ctx)
	}
	return nil
}
