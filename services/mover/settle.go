package mover

import (
	"context"
	"errors"

	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// Settle removes what a task left behind and asks for whatever follows from it.
func (m *Mover) Settle(ctx context.Context, task state.Task) ([]string, error) {
	if task.Noun == events.TaskRestore {
		return nil, m.Log.Execute(ctx, state.RetryRestore{Failed: task.ID, ID: events.NewTaskID()})
	}
	err := m.sweepIfNeeded(ctx, task.RepositoryID, task.JobID)
	switch {
	case task.Run.Sealed:
		err = errors.Join(err, m.tidy(ctx, task))
	case task.Noun == events.TaskRun && task.State == events.Interrupted:
		// Its host may never come back to do this.
		err = errors.Join(err, m.Staging.Purge(ctx, task.OnHost.Host, task.ID))
	}
	if task.State == events.Completed {
		err = errors.Join(err, m.followUp(ctx, task))
	}
	return nil, err
}

// tidy discards the uploads that the log never heard of, because the mover that
// began one died or lost the store's answer.
func (m *Mover) tidy(ctx context.Context, run state.Task) error {
	repo, err := m.open(ctx, run.RepositoryID)
	if err != nil {
		return err
	}
	defer repo.release()
	return repo.Tidy(ctx, run.JobID, run.ID)
}

// followUp asks for the copies and prunes that a job's new points call for.
func (m *Mover) followUp(ctx context.Context, task state.Task) error {
	job, err := m.Log.Find(state.State.Job, task.JobID)
	if err != nil {
		return err
	}
	prune := func(repository events.RepositoryID) error {
		request := events.Request{ID: events.NewTaskID(), JobID: job.ID, RepositoryID: repository, Initiator: task.Initiator}
		return m.Log.Execute(ctx, state.RequestPrune{Request: request, AfterRun: true})
	}
	err = errors.Join(
		m.Log.Execute(ctx, state.RequestCopy{ID: events.NewTaskID(), JobID: job.ID, Initiator: task.Initiator}),
		prune(task.RepositoryID),
	)
	if task.RepositoryID != job.RepositoryID {
		err = errors.Join(err, prune(job.RepositoryID))
	}
	return err
}
