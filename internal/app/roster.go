package app

import (
	"sync"
	"time"

	"github.com/synvault/synvault/internal/health"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// recentFor is how far back the overview counts runs.
const recentFor = 24 * time.Hour

// roster remembers what is costly to find out about every job, so that an
// answer about all of them costs only what has changed.
type roster struct {
	mu      sync.Mutex
	seen    uint64
	tracker health.Tracker
	recent  map[events.JobID][]recentRun
}

type recentRun struct {
	requestedAt time.Time
	state       events.TaskState
}

// census is how every job stands at one moment.
type census struct {
	state.State
	now    time.Time
	report health.Report
	jobs   []*health.Tracked
	roster *roster
}

// survey returns something from a current census, which lasts until read returns.
func (a *App) survey[T any](read func(census) T) (value T) {
	r := &a.roster
	r.mu.Lock()
	defer r.mu.Unlock()
	// The changes come first, so that one which overtakes the view is seen next time.
	var changed []events.Owner
	changed, r.seen = a.Log.ChangedSince(r.seen)
	for _, owner := range changed {
		delete(r.recent, events.JobID(owner))
	}
	a.Log.View(func(s state.State) {
		c := census{State: s, now: time.Now(), roster: r}
		c.report = r.tracker.Assess(s, changed, c.now)
		c.jobs = r.tracker.Jobs()
		value = read(c)
	})
	return value
}

// countRecent adds a job's recent runs to a tally.
func (c census) countRecent(job events.JobID, tally *Tally) {
	runs, known := c.roster.recent[job]
	if !known {
		for _, run := range c.Runs(job, "") {
			if c.now.Sub(run.RequestedAt) > recentFor {
				break
			}
			runs = append(runs, recentRun{run.RequestedAt, run.State})
		}
		if c.roster.recent == nil {
			c.roster.recent = map[events.JobID][]recentRun{}
		}
		c.roster.recent[job] = runs
	}
	for _, run := range runs {
		if c.now.Sub(run.requestedAt) <= recentFor {
			tally.count(run.state)
		}
	}
}
