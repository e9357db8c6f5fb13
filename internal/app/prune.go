package app

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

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
		if _, err := a.Log.Query(func(s state.State) (*events.Event, error) { return state.Decide(s, command, time.Now()) }); err != nil {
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

// editWarnings says what a job's next prune would delete because of an edit.
func (a *App) editWarnings(job state.Job, change func(*events.Job)) []string {
	edited := job.Job
	change(&edited)
	doomed := a.Log.Read(func(s state.State) int { return s.DoomedByEdit(job, edited, time.Now()) })
	if doomed == 0 {
		return nil
	}
	return []string{fmt.Sprintf("this change lets %s go at the next prune; `synvault prune %s --dry-run` shows which",
		english.Plural(doomed, "restore point", ""), job.Name)}
}

// PinPoint keeps a point and its chain from being deleted.
func (a *App) PinPoint(ctx context.Context, ref PointRef) (RestorePoint, error) {
	return a.pin(ctx, ref, true)
}

// UnpinPoint leaves a point to its job's retention again.
func (a *App) UnpinPoint(ctx context.Context, ref PointRef) (RestorePoint, error) {
	return a.pin(ctx, ref, false)
}

func (a *App) pin(ctx context.Context, ref PointRef, pinned bool) (RestorePoint, error) {
	point, err := a.findPoint(ref)
	if err == nil {
		err = a.Log.Execute(ctx, state.PinPoint{PointID: point.ID, Pinned: pinned})
	}
	if err != nil {
		return RestorePoint{}, err
	}
	return a.GetPoint(ctx, PointRef{ID: string(point.ID)})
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
