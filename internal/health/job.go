package health

import (
	"slices"
	"time"

	"github.com/synvault/synvault/internal/schedule"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

const (
	// A job is overdue this long after a slot with no good run, or sooner if
	// that makes overdueSlots in a row.
	overdueAfter = time.Hour
	overdueSlots = 3
	// longestRun is how long after its slot a run that began in time may go on.
	longestRun = 24 * time.Hour
)

// Standing sums a job up in a word.
type Standing string

// The standings.
const (
	Damaged     Standing = "damaged"
	Failing     Standing = "failing"
	Overdue     Standing = "overdue"
	Unavailable Standing = "unavailable"
	Paused      Standing = "paused"
	NoBackup    Standing = "no_backup"
	Unscheduled Standing = "unscheduled"
	Protected   Standing = "protected"
)

// Standings lists them, worst first.
var Standings = []Standing{Damaged, Failing, Overdue, Unavailable, NoBackup, Paused, Unscheduled, Protected}

// JobHealth is how one of the jobs that this installation runs stands.
type JobHealth struct {
	ID          events.JobID `json:"id"`
	Name        string       `json:"name"`
	Source      string       `json:"source"`
	Standing    Standing     `json:"standing"`
	Running     bool         `json:"running"`
	LastSuccess Success      `json:"last_success,omitzero"`
	NextRunAt   time.Time    `json:"next_run_at,omitzero"`
	// VerifiedAt and DrilledAt are set if the last verification or drill passed.
	VerifiedAt  time.Time `json:"verified_at,omitzero"`
	DrilledAt   time.Time `json:"drilled_at,omitzero"`
	DrillMillis int64     `json:"drill_millis,omitempty"`
	Points      int       `json:"points"`
	// Unusable counts the stored copies of points that would not restore.
	Unusable    int   `json:"unusable_points"`
	StoredBytes int64 `json:"stored_bytes"`
}

// Success is a run that made a point.
type Success struct {
	RunID  events.TaskID `json:"run_id"`
	At     time.Time     `json:"at"`
	Bytes  int64         `json:"bytes"`
	Millis int64         `json:"millis"`
}

// track judges one job, on a copy of an assessor that has found nothing yet.
func (a assessor) track(job state.Job) *Tracked {
	verdict := a.job(job)
	return &Tracked{Job: job, Health: verdict, problems: a.Problems, warnings: a.Warnings, until: a.until}
}

func (a *assessor) job(job state.Job) JobHealth {
	// The points of deleted and foreign jobs are backups too.
	a.points(job)
	if !a.state.Owns(job) {
		return JobHealth{}
	}
	h := JobHealth{
		ID: job.ID, Name: job.Name, Source: job.Source.String(), Running: job.Running(),
		// The run itself may be so old that the log has forgotten it.
		LastSuccess: Success{At: job.LastSuccessAt},
		Points:      job.Points, Unusable: job.Unusable, StoredBytes: job.Bytes,
	}
	a.runs(job, &h)
	if job.Schedule.Enabled && !job.Paused {
		h.NextRunAt = a.slots(job)
	}
	a.upkeep(job, &h)
	h.Standing = a.standing(job)
	return h
}

func about(job state.Job, task events.TaskID) events.Concern {
	return events.Concern{JobID: job.ID, Job: job.Name, TaskID: task}
}

// runs goes back to the last good run. A retry that is under way or was
// cancelled does not clear a failure.
func (a *assessor) runs(job state.Job, h *JobHealth) {
	told := job.Paused
	for _, run := range a.state.Runs(job.ID, "") {
		if run.Error != nil && !told {
			a.problem(about(job, run.ID), events.TopicFailure, "the last run of job %s %s: %s", job.Name, ending(run), run.Error.Message)
			told = true
		}
		if run.State == events.Completed {
			h.LastSuccess = Success{RunID: run.ID, At: run.FinishedAt, Bytes: run.Bytes, Millis: millis(run)}
			if run.Run.Unusual != "" {
				a.warn(about(job, run.ID), events.TopicUnusualSize, "job %s: %s", job.Name, run.Run.Unusual)
			}
			return
		}
		if told && job.LastSuccessAt.IsZero() {
			return
		}
	}
}

func ending(task state.Task) string {
	if task.State == events.Interrupted {
		return "was interrupted"
	}
	return "failed"
}

func millis(task state.Task) int64 { return task.FinishedAt.Sub(task.StartedAt).Milliseconds() }

// slots checks the first slot since the last good run, and returns the next.
func (a *assessor) slots(job state.Job) (next time.Time) {
	slots, err := a.schedules.Parse(job.Schedule)
	if err == nil {
		next, err = slots.Next(a.now)
	}
	if err != nil {
		a.problem(about(job, ""), events.TopicOverdue, "job %s cannot be scheduled: %v", job.Name, err)
		return next
	}
	a.until = next
	if schedule.Future(job.LastSuccessAt, a.now) || schedule.Future(job.ScheduledSince, a.now) {
		a.until = a.now
	}
	since := schedule.LastOf(a.now, job.LastSuccessAt, job.ScheduledSince)
	if since.IsZero() {
		a.problem(about(job, ""), events.TopicOverdue, "job %s has no backup dated before now; check the clock", job.Name)
		return next
	}
	due, _ := slots.Upcoming(since, overdueSlots+1) // a schedule with one slot has more
	owed := due[0]
	deadline := owed.Add(min(overdueAfter, due[overdueSlots].Sub(owed)))
	if job.Running() && job.LastRun.RequestedAt.Before(deadline) {
		deadline = owed.Add(longestRun)
	}
	if a.now.After(deadline) {
		a.problem(about(job, ""), events.TopicOverdue, "job %s is overdue: it has had no good run since its slot at %s",
			job.Name, owed.Format("2006-01-02 15:04 MST"))
	} else if deadline.Before(a.until) {
		a.until = deadline
	}
	return next
}

func (a *assessor) standing(job state.Job) Standing {
	has := func(topics ...events.Topic) bool {
		return slices.ContainsFunc(a.Problems, func(c events.Concern) bool { return slices.Contains(topics, c.Topic) })
	}
	away := slices.ContainsFunc(a.repositories, func(r state.Repository) bool { return r.ID == job.RepositoryID && r.Problem != "" })
	switch {
	case has(events.TopicDamage):
		return Damaged
	case has(events.TopicFailure, events.TopicVerifyFailed, events.TopicDrillFailed, events.TopicCopyFailed, events.TopicPruneFailed):
		return Failing
	case has(events.TopicOverdue):
		return Overdue
	case has(events.TopicUnavailable) || away:
		return Unavailable
	case job.Paused:
		return Paused
	case job.Points == 0:
		return NoBackup
	case !job.Schedule.Enabled:
		return Unscheduled
	}
	return Protected
}
