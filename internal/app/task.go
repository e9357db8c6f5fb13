package app

import (
	"cmp"
	"context"
	"iter"
	"time"

	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// Task is a run, a restore, a prune or other work.
type Task struct {
	ID           events.TaskID       `json:"id"`
	Kind         string              `json:"kind" doc:"backup.run, backup.restore, backup.prune, backup.verify and so on"`
	JobID        events.JobID        `json:"job_id"`
	Job          string              `json:"job"`
	RepositoryID events.RepositoryID `json:"repository_id"`
	Host         events.Host         `json:"host"`
	Initiator    events.Initiator    `json:"initiator" enum:"person,scheduler"`
	State        events.TaskState    `json:"state" enum:"queued,preparing,running,completed,failed,cancelled,interrupted"`
	Settled      bool                `json:"settled" doc:"The task has ended and has been cleaned up after"`
	RequestedAt  time.Time           `json:"requested_at"`
	StartedAt    *time.Time          `json:"started_at"`
	FinishedAt   *time.Time          `json:"finished_at"`

	BackupType       events.BackupType `json:"backup_type"`
	BytesTotal       int64             `json:"bytes_total" doc:"An estimate until the task ends; 0 if unknown"`
	BytesTransferred int64             `json:"bytes_transferred"`
	ThroughputBPS    int64             `json:"throughput_bps" doc:"Bytes a second"`
	CurrentDataset   string            `json:"current_dataset"`
	Quiesced         bool              `json:"quiesced"`
	CatchUp          bool              `json:"catch_up"`
	RestorePointID   events.TaskID     `json:"restore_point_id"`
	Warnings         []string          `json:"warnings" nullable:"false"`
	Error            *events.Error     `json:"error"`

	Restored  *events.Restored `json:"restored,omitempty"`
	RetriedAs events.TaskID    `json:"retried_as,omitempty" doc:"The restore that took over, from another repository"`
	Findings  []events.Finding `json:"findings,omitempty"`
	Verdicts  []events.Verdict `json:"verdicts,omitempty"`
}

const kindPrefix = "backup."

// Noun returns the task's kind without its prefix.
func (t Task) Noun() events.TaskKind { return events.TaskKind(t.Kind[len(kindPrefix):]) }

// Failure returns why a task that has ended did not succeed, or nil.
func (t Task) Failure() error { return failure(t.State, t.Error) }

func (a *App) showTask(s state.State, task state.Task) Task {
	job, _ := s.Job(task.JobID) // not every task has one
	shown := Task{
		ID: task.ID, Kind: kindPrefix + string(task.Noun), JobID: task.JobID, Job: job.Name, RepositoryID: task.RepositoryID,
		Host: cmp.Or(task.OnHost.Host, task.OnMover.Worker.Host), Initiator: task.Initiator,
		State: task.State, Settled: task.Settled(), RequestedAt: task.RequestedAt, StartedAt: optional(task.StartedAt),
		BackupType: task.Run.BackupType, BytesTotal: task.BytesTotal, BytesTransferred: task.Bytes,
		Quiesced: task.Run.Quiesced, CatchUp: task.Run.CatchUp, RestorePointID: task.PointID,
		Warnings: append([]string{}, task.Warnings...), Error: task.Error,
		Restored: task.Restored, RetriedAs: task.RetriedAs, Findings: task.Findings, Verdicts: task.Verdicts,
	}
	until := task.FinishedAt
	if task.State.Active() {
		progress := a.Pulse.Progress(shown.Host, task.ID)
		shown.BytesTransferred, shown.CurrentDataset = max(task.Bytes, progress.Bytes), progress.Current
		shown.BytesTotal, until = cmp.Or(task.BytesTotal, progress.Total), time.Now()
	} else {
		shown.FinishedAt = &until
	}
	if elapsed := until.Sub(task.StartedAt).Seconds(); shown.StartedAt != nil && elapsed > 0 {
		shown.ThroughputBPS = int64(float64(shown.BytesTransferred) / elapsed)
	}
	return shown
}

// optional turns the zero time into JSON's null.
func optional(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return &t
}

// TaskQuery is the input of [App.GetTask].
type TaskQuery struct {
	ID         string `path:"id"`
	WaitMillis int    `query:"wait_ms" minimum:"0" maximum:"60000" doc:"Answer once the task has settled, or after this long"`
}

// GetTask returns a task.
func (a *App) GetTask(ctx context.Context, query TaskQuery) (Task, error) {
	id := events.TaskID(query.ID)
	patience, cancel := context.WithTimeout(ctx, time.Duration(query.WaitMillis)*time.Millisecond)
	defer cancel()
	_, _ = a.Log.AwaitTask(patience, id, state.Task.Settled) // the look-up below says what there is to say
	return a.Log.Query(func(s state.State) (Task, error) {
		task, err := s.Task(id)
		return a.showTask(s, task), err
	})
}

// TaskFilter is the input of [App.ListTasks].
type TaskFilter struct {
	Paging
	Job   string `query:"job" doc:"A job's name or id"`
	Kind  string `query:"kind" doc:"Such as backup.run"`
	State string `query:"state"`
	Since string `query:"since" doc:"Only tasks that were requested after this one"`
	Open  bool   `query:"open" doc:"Only tasks that have not settled"`
}

// ListTasks lists tasks, newest first.
func (a *App) ListTasks(_ context.Context, filter TaskFilter) (Page[Task], error) {
	return a.Log.Query(func(s state.State) (page Page[Task], err error) {
		var job state.Job
		if filter.Job != "" {
			if job, err = s.FindJob(filter.Job); err != nil {
				return page, err
			}
		}
		var since state.Task
		if filter.Since != "" {
			if since, err = s.Task(events.TaskID(filter.Since)); err != nil {
				return page, err
			}
		}
		rows := s.Tasks(state.Cursor(filter.After))
		switch {
		case filter.Open:
			rows = s.OpenTasksAfter(state.Cursor(filter.After))
		case job.ID != "" && filter.Kind == kindPrefix+string(events.TaskRun):
			rows = s.Runs(job.ID, state.Cursor(filter.After))
		}
		if !filter.Open {
			rows = laterThan(since, rows)
		}
		keep := func(task state.Task) bool {
			return task.Number > since.Number && matches(job.ID, task.JobID) && matches(filter.Kind, kindPrefix+string(task.Noun)) && matches(filter.State, string(task.State))
		}
		return paginate(rows, filter.Paging, keep, func(task state.Task) Task { return a.showTask(s, task) }), nil
	})
}

// laterThan cuts a newest-first listing short at a task.
func laterThan(since state.Task, rows iter.Seq2[state.Cursor, state.Task]) iter.Seq2[state.Cursor, state.Task] {
	return func(yield func(state.Cursor, state.Task) bool) {
		rows(func(cursor state.Cursor, task state.Task) bool {
			return task.Number > since.Number && yield(cursor, task)
		})
	}
}

// matches reports whether a value passes a filter that may be empty.
func matches[S ~string](filter, value S) bool { return filter == "" || filter == value }

// JobRunsQuery is the input of [App.ListJobRuns].
type JobRunsQuery struct {
	Ref
	Paging
}

// ListJobRuns lists a job's runs, newest first.
func (a *App) ListJobRuns(ctx context.Context, query JobRunsQuery) (Page[Task], error) {
	return a.ListTasks(ctx, TaskFilter{Paging: query.Paging, Job: query.ID, Kind: kindPrefix + string(events.TaskRun)})
}

// CancelTask cancels a task.
func (a *App) CancelTask(ctx context.Context, ref Ref) (Task, error) {
	task, err := a.Log.Find(state.State.FindTask, ref.ID)
	if err != nil {
		return Task{}, err
	}
	return a.start(ctx, task.ID, state.Cancel(task.Task))
}
