package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/pkg/events"
)

// dockRows is how many tasks the open dock shows.
const dockRows = 8

// dock is the activity at the foot of every page.
type dock struct {
	Running, Queued int
	// Tasks are those that run, those that wait, and the latest to end.
	Tasks []app.Task
}

func (c *console) dock(r *http.Request) (d dock, err error) {
	const everything = 1 << 20
	open, openErr := c.app.ListTasks(r.Context(), app.TaskFilter{Open: true, Limit: everything})
	latest, err := c.app.ListTasks(r.Context(), app.TaskFilter{Limit: dockRows})
	var running, queued []app.Task
	for _, task := range open.Items {
		switch {
		case task.JobID == "" || !task.State.Active():
		case task.State == events.Queued:
			queued = append(queued, task)
		default:
			running = append(running, task)
		}
	}
	tasks := slices.Concat(running, queued, slices.DeleteFunc(latest.Items, func(task app.Task) bool { return task.State.Active() }))
	return dock{Running: len(running), Queued: len(queued), Tasks: tasks[:min(dockRows, len(tasks))]}, cmp.Or(openErr, err)
}

type tasksPage struct {
	listing[app.Task]
	Filter app.TaskFilter
	Kinds  []events.TaskKind
	States []events.TaskState
}

func (c *console) tasks(r *http.Request) (tasksPage, error) {
	filter := app.TaskFilter{Paging: paging(r), Job: r.FormValue("job"), Kind: r.FormValue("kind"), State: r.FormValue("state")}
	page, err := c.app.ListTasks(r.Context(), filter)
	return tasksPage{
		listing: c.list(r, page), Filter: filter,
		Kinds:  []events.TaskKind{events.TaskRun, events.TaskRestore, events.TaskVerify, events.TaskDrill, events.TaskPrune, events.TaskCopy},
		States: []events.TaskState{events.Queued, events.Running, events.Completed, events.Failed, events.Interrupted, events.Cancelled},
	}, err
}

type taskPage struct {
	app.Task
	Steps      []app.Step
	Repository string
	Report     *events.ClusterReport
	// Trial is the point of a cluster's dry run that went well.
	Trial *pointPage
}

func (c *console) task(r *http.Request) (p taskPage, err error) {
	if p.Task, err = c.app.GetTask(r.Context(), app.TaskQuery{ID: r.PathValue("id")}); err != nil {
		return p, err
	}
	// The repository and the point may have gone since.
	repository, _ := c.app.GetRepository(r.Context(), app.Ref{ID: string(p.RepositoryID)})
	p.Steps, p.Repository = c.app.Steps(p.ID), repository.Name
	if p.Restored == nil || p.Restored.Report == nil {
		return p, nil
	}
	if err := json.Unmarshal(p.Restored.Report, &p.Report); err != nil {
		return p, fmt.Errorf("read the restore's report: %w", err)
	}
	if point, err := c.app.GetPoint(r.Context(), app.PointRef{ID: string(p.RestorePointID)}); err == nil && p.Report.DryRun {
		p.Trial = new(showPoint(point))
	}
	return p, nil
}

func (c *console) cancel(r *http.Request) (outcome, error) {
	task, err := c.app.CancelTask(r.Context(), ref(r))
	return outcome{Notice: fmt.Sprintf("Cancelled %s of %s.", task.ID.Short(), task.Job)}, err
}
