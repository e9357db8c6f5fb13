package app

import (
	"context"

	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// SyncRepository scans a repository, and returns the tasks that then bring it
// in step with its jobs' other repositories.
func (a *App) SyncRepository(ctx context.Context, ref Ref) (Page[Task], error) {
	tasks := Page[Task]{Items: []Task{}}
	repository, err := a.ScanRepository(ctx, ref)
	if err != nil {
		return tasks, err
	}
	for job, underWay := range a.Log.Read(func(s state.State) map[events.JobID]events.TaskID { return s.Copiers(repository.ID) }) {
		id := underWay
		if id == "" {
			id = events.NewTaskID()
			requested, err := a.Log.Decide(ctx, state.RequestCopy{ID: id, JobID: job, Initiator: events.ByPerson})
			if err != nil {
				return tasks, err
			} else if requested == nil {
				continue
			}
		}
		task, err := a.GetTask(ctx, TaskQuery{ID: string(id)})
		if err != nil {
			return tasks, err
		}
		tasks.Items = append(tasks.Items, task)
	}
	return tasks, nil
}
