package health

import (
	"cmp"
	"slices"
	"time"

	"github.com/synvault/synvault/internal/schedule"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// Tracker gives the answers of [Assess], but looks again only at the jobs that
// have changed or whose time has come. Its zero value is ready.
type Tracker struct {
	// jobs are in the order of [state.State.Jobs].
	jobs         []*Tracked
	repositories []state.Repository
	asked        time.Time
}

// Tracked is a job as it was last judged.
type Tracked struct {
	state.Job
	// Health is zero for a job that this installation does not run.
	Health             JobHealth
	problems, warnings []events.Concern
	// until is when the verdict may change with no event. Zero means never.
	until time.Time
}

// Jobs returns all jobs by name, as of the last assessment. They are not to be changed.
func (t *Tracker) Jobs() []*Tracked { return slices.Clone(t.jobs) }

// Assess judges the state. changed holds the owners of the events since the last call.
func (t *Tracker) Assess(s state.State, changed []events.Owner, now time.Time) Report {
	now = now.Round(0) // only the wall clock shows that it was set back
	a := assessor{state: s, now: now, schedules: schedule.Cache{}, repositories: s.Repositories()}
	if t.asked.IsZero() || now.Before(t.asked) || concernsAll(changed, slices.Concat(t.repositories, a.repositories)) {
		t.jobs = nil
		for _, job := range s.Jobs() {
			t.jobs = append(t.jobs, a.track(job))
		}
	} else {
		t.refresh(a, changed)
	}
	t.repositories, t.asked = a.repositories, now
	return a.report(t.jobs)
}

func concernsAll(changed []events.Owner, repositories []state.Repository) bool {
	return slices.Contains(changed, events.Installation) ||
		slices.ContainsFunc(repositories, func(r state.Repository) bool { return slices.Contains(changed, events.Owner(r.ID)) })
}

func (t *Tracker) refresh(a assessor, changed []events.Owner) {
	stale := map[events.JobID]bool{}
	for _, owner := range changed {
		stale[events.JobID(owner)] = true
	}
	t.jobs = slices.DeleteFunc(t.jobs, func(job *Tracked) bool {
		if !job.until.IsZero() && !a.now.Before(job.until) {
			stale[job.ID] = true
		}
		return stale[job.ID]
	})
	for id := range stale {
		if job, err := a.state.Job(id); err == nil {
			at, _ := slices.BinarySearchFunc(t.jobs, job, func(other *Tracked, job state.Job) int {
				return cmp.Or(cmp.Compare(other.Name, job.Name), cmp.Compare(other.Number, job.Number))
			})
			t.jobs = slices.Insert(t.jobs, at, a.track(job))
		}
	}
}
