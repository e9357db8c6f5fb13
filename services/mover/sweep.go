package mover

import (
	"context"
	"errors"
	"fmt"

	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

func (m *Mover) leftovers(repository events.RepositoryID, job events.JobID) []state.Leftover {
	return m.Log.Read(func(s state.State) []state.Leftover { return s.Leftovers(repository, job) })
}

func (m *Mover) sweepIfNeeded(ctx context.Context, id events.RepositoryID, job events.JobID) error {
	if len(m.leftovers(id, job)) == 0 {
		return nil
	}
	repo, err := m.open(ctx, id)
	if err != nil {
		return err
	}
	defer repo.release()
	return m.sweep(ctx, repo, job)
}

// sweep removes the folders of a job that the log says are due to go. It stops
// at a failure, so that no parent goes before a point that builds on it. What
// is under Object Lock is left for a later sweep.
func (m *Mover) sweep(ctx context.Context, repo opened, job events.JobID) (err error) {
	swept := state.RecordSweep{JobID: job, RepositoryID: repo.settings.ID}
	for _, leftover := range m.leftovers(repo.settings.ID, job) {
		failure := m.removeLeftover(ctx, repo, leftover)
		if errors.Is(failure, objectstore.ErrLocked) {
			if leftover.Pruned {
				break
			}
			continue
		}
		if failure != nil {
			err = fmt.Errorf("remove the folder of run %s: %w", leftover.RunID.Short(), repo.lasting(failure))
			break
		}
		swept.Runs = append(swept.Runs, leftover.RunID)
	}
	return errors.Join(err, m.Log.Execute(ctx, swept))
}

func (m *Mover) removeLeftover(ctx context.Context, repo opened, leftover state.Leftover) error {
	// An older copy of the log knows a good point only as a run that never ended.
	if !leftover.Pruned {
		if committed, err := repo.Committed(ctx, leftover.JobID, leftover.RunID); committed || err != nil {
			return err
		}
	}
	return repo.Remove(ctx, leftover.JobID, leftover.RunID)
}
