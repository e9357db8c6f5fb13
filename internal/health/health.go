// Package health says what is protected and what is not. `synvault status`, the
// metrics and the alerts all show its one answer.
package health

import (
	"fmt"
	"slices"
	"time"

	"github.com/synvault/synvault/internal/human"
	"github.com/synvault/synvault/internal/schedule"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// undeliveredFor outlasts the longest wait between two tries to send an alert.
// One that has not been tried for longer is on a channel that was removed.
const undeliveredFor = 2 * time.Hour

// Report is how an installation stands.
type Report struct {
	// Healthy is set if there are no problems. There may be warnings.
	Healthy      bool               `json:"healthy"`
	Problems     []events.Concern   `json:"problems"`
	Warnings     []events.Concern   `json:"warnings"`
	Jobs         []JobHealth        `json:"jobs"`
	Repositories []RepositoryHealth `json:"repositories"`
	Queue        []Backlog          `json:"queue"`
	// Clusters are those whose restoring flag is up.
	Clusters []state.ClusterFlag `json:"clusters"`
}

// RepositoryHealth is how one repository stands.
type RepositoryHealth struct {
	ID            events.RepositoryID `json:"id"`
	Name          string              `json:"name"`
	Available     bool                `json:"available"`
	Points        int                 `json:"points"`
	UsedBytes     int64               `json:"used_bytes"`
	CapacityLimit int64               `json:"capacity_limit_bytes,omitempty"`
}

// Backlog counts the active tasks of one kind.
type Backlog struct {
	Kind    events.TaskKind `json:"kind"`
	Queued  int             `json:"queued"`
	Running int             `json:"running"`
}

// assessor gathers a report.
type assessor struct {
	Report
	state        state.State
	now          time.Time
	schedules    schedule.Cache
	repositories []state.Repository
	// until is when what has been found may change with no event.
	until time.Time
}

// Assess judges the state.
func Assess(s state.State, now time.Time) Report { return new(Tracker).Assess(s, nil, now) }

// report puts the jobs' verdicts together with all else.
func (a *assessor) report(jobs []*Tracked) Report {
	a.Report = Report{Problems: []events.Concern{}, Warnings: []events.Concern{}, Jobs: make([]JobHealth, 0, len(jobs)), Repositories: []RepositoryHealth{}}
	for _, repository := range a.repositories {
		a.repository(repository)
	}
	for _, job := range jobs {
		a.Problems, a.Warnings = append(a.Problems, job.problems...), append(a.Warnings, job.warnings...)
		if job.Health.ID != "" {
			a.Jobs = append(a.Jobs, job.Health)
		}
	}
	a.clusters()
	a.installation()
	a.Healthy, a.Queue = len(a.Problems) == 0, backlogs(a.state)
	return a.Report
}

func (a *assessor) problem(about events.Concern, topic events.Topic, format string, args ...any) {
	about.Topic, about.Message = topic, fmt.Sprintf(format, args...)
	a.Problems = append(a.Problems, about)
}

func (a *assessor) warn(about events.Concern, topic events.Topic, format string, args ...any) {
	about.Topic, about.Message = topic, fmt.Sprintf(format, args...)
	a.Warnings = append(a.Warnings, about)
}

func (a *assessor) repository(r state.Repository) {
	a.Repositories = append(a.Repositories, RepositoryHealth{
		ID: r.ID, Name: r.Name, Available: r.Problem == "", Points: r.Points, UsedBytes: r.UsedBytes, CapacityLimit: r.CapacityLimit,
	})
	about := events.Concern{RepositoryID: r.ID, Repository: r.Name}
	if r.Problem != "" {
		a.problem(about, events.TopicUnavailable, "repository %s is unavailable: %s", r.Name, r.Problem)
	}
	if r.OverLimit() {
		a.warn(about, events.TopicCapacity, "repository %s holds %s, more than its limit of %s",
			r.Name, human.Size(r.UsedBytes), human.Size(r.CapacityLimit))
	}
}

func (a *assessor) clusters() {
	a.Clusters = []state.ClusterFlag{}
	for _, flag := range a.state.ClusterFlags() {
		if !flag.Restoring {
			continue
		}
		a.Clusters = append(a.Clusters, flag)
		if flag.Error != nil {
			a.problem(events.Concern{Cluster: flag.Cluster, TaskID: flag.Attempt}, events.TopicRestoreHalted,
				"the restore of cluster %s halted: %s; %s", flag.Cluster, flag.Error.Message, flag.Advice())
		}
	}
}

func (a *assessor) installation() {
	if a.state.Installation().PruningPaused {
		a.warn(events.Concern{}, events.TopicPruningPaused, "all pruning is paused; `synvault prune --resume` allows it again")
	}
	if slices.ContainsFunc(a.state.Alerts(), func(alert state.Alert) bool {
		return !alert.Delivered && alert.Attempts > 1 && !schedule.Passed(undeliveredFor, alert.ClaimedAt, a.now)
	}) {
		a.warn(events.Concern{}, events.TopicUndelivered, "a webhook or ping is not getting through; the scheduler's log says why")
	}
}

func backlogs(s state.State) []Backlog {
	queue := []Backlog{
		{Kind: events.TaskRun}, {Kind: events.TaskRestore}, {Kind: events.TaskDrill},
		{Kind: events.TaskVerify}, {Kind: events.TaskPrune}, {Kind: events.TaskCopy}, {Kind: events.TaskScan},
	}
	for _, task := range s.OpenTasks() {
		switch i := slices.IndexFunc(queue, func(b Backlog) bool { return b.Kind == task.Noun }); {
		case i < 0 || !task.State.Active():
		case task.State == events.Queued:
			queue[i].Queued++
		default:
			queue[i].Running++
		}
	}
	return queue
}
