package app

import (
	"context"
	"slices"

	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// PruneInput is the input of [App.Prune].
type PruneInput struct {
	Ref
	DryRun bool `query:"dry_run" doc:"Give the verdicts and delete nothing"`
	Expire bool `query:"expire" doc:"Delete all the points of a deleted job"`
}

// Prune requests a prune of each repository that holds points of a job.
func (a *App) Prune(ctx context.Context, input PruneInput) (Page[Task], error) {
	job, err := a.Log.Query(func(s state.State) (state.Job, error) {
		named, err := s.FindJobs(input.ID)
		if i := slices.IndexFunc(named, func(job state.Job) bool { return job.Deleted && job.Points > 0 }); input.Expire && i >= 0 {
			return named[i], nil
		}
		return named[0], err
	})
	if err != nil {
		return Page[Task]{}, err
	}
	repositories := a.Log.Read(func(s state.State) []events.RepositoryID { return s.RepositoriesToPrune(job.ID) })
	return a.prune(ctx, job.ID, repositories, state.RequestPrune{DryRun: input.DryRun, Expire: input.Expire})
}

// DeletePoint requests that a point be deleted wherever it is stored.
func (a *App) DeletePoint(ctx context.Context, ref PointRef) (Page[Task], error) {
	point, err := a.findPoint(ref)
	if err != nil {
		return Page[Task]{}, err
	}
	var repositories []events.RepositoryID
	for _, replica := range point.Replicas {
		repositories = append(repositories, replica.RepositoryID)
	}
	return a.prune(ctx, point.JobID, repositories, state.RequestPrune{Point: point.ID})
}

func (a *App) prune(ctx context.Context, job events.JobID, repositories []events.RepositoryID, command state.RequestPrune) (Page[Task], error) {
	tasks := Page[Task]{Items: []Task{}}
	// A refusal in one repository must not come after a deletion in another.
	for _, repository := range repositories {
		command.Request = request(job, repository)
		if err := a.Log.Rehearse(command); err != nil {
			return tasks, err
		}
	}
	for _, repository := range repositories {
		command.Request = request(job, repository)
		task, err := a.start(ctx, command.ID, command)
		if err != nil {
			return tasks, err
		}
		tasks.Items = append(tasks.Items, task)
	}
	return tasks, nil
}

// Pruning is the switch over all pruning.
type Pruning struct {
	Paused bool `json:"paused"`
}

// PruningInput is the input of [App.SwitchPruning].
type PruningInput struct{ Body Pruning }

// SwitchPruning pauses or resumes all pruning.
func (a *App) SwitchPruning(ctx context.Context, input PruningInput) (Pruning, error) {
	return input.Body, a.Log.Execute(ctx, state.SwitchPruning{Paused: input.Body.Paused})
}
