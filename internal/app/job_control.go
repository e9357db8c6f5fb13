package app

import (
	"context"
	"fmt"
	"slices"

	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// RunJobInput is the input of [App.RunJob].
type RunJobInput struct {
	Ref
	Full bool `query:"full" doc:"Start a new chain"`
}

// RunJob requests a run.
func (a *App) RunJob(ctx context.Context, input RunJobInput) (Task, error) {
	job, err := a.findJob(input.ID)
	if err != nil {
		return Task{}, err
	}
	id := events.NewTaskID()
	return a.start(ctx, id, state.RequestRun{ID: id, JobID: job.ID, Initiator: events.ByPerson, Full: input.Full})
}

// CancelJob cancels a job's active run.
func (a *App) CancelJob(ctx context.Context, ref Ref) (Task, error) {
	job, err := a.findJob(ref.ID)
	if err != nil {
		return Task{}, err
	}
	if !job.Running() {
		return Task{}, events.Errorf(events.CodeInvalidTransition, "job %s has no active run", job.Name)
	}
	return a.CancelTask(ctx, Ref{ID: string(job.LastRun.ID)})
}

// PauseJob stops a job's schedule.
func (a *App) PauseJob(ctx context.Context, ref Ref) (Job, error) { return a.switchJob(ctx, ref, true) }

// ResumeJob starts a job's schedule again.
func (a *App) ResumeJob(ctx context.Context, ref Ref) (Job, error) {
	return a.switchJob(ctx, ref, false)
}

func (a *App) switchJob(ctx context.Context, ref Ref, paused bool) (Job, error) {
	job, err := a.findJob(ref.ID)
	if err == nil {
		err = a.Log.Execute(ctx, state.SwitchJob{JobID: job.ID, Paused: paused})
	}
	if err != nil {
		return Job{}, err
	}
	return a.GetJob(ctx, ref)
}

// ReleaseJob has a job's host give up its anchor.
func (a *App) ReleaseJob(ctx context.Context, ref Ref) (Task, error) {
	job, err := a.findJob(ref.ID)
	if err != nil {
		return Task{}, err
	}
	release := request(job.ID, "")
	return a.start(ctx, release.ID, state.ReleaseAnchor{Request: release})
}

// DeleteJob deletes a job, and returns the task that releases its anchor.
func (a *App) DeleteJob(ctx context.Context, ref Ref) (Task, error) {
	job, err := a.findJob(ref.ID)
	if err != nil {
		return Task{}, err
	}
	release := events.NewTaskID()
	task, err := a.start(ctx, release, state.DeleteJob{JobID: job.ID, Release: release})
	if err == nil && !slices.Contains(a.hostsOffering(state.ServiceFor(job.Source.Kind, events.Runner)), job.Source.Host) {
		task.Warnings = append(task.Warnings, fmt.Sprintf("host %s is down, and releases the anchor when it is back", job.Source.Host))
	}
	return task, err
}
