// Package agenda decides what the passing of time calls for: runs, retries,
// verification, drills, copies and scans. The state and a time go in, and
// commands come out. The rules in package state drop those that another
// scheduler has given first.
package agenda

import (
	"slices"
	"time"

	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/schedule"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// LongestPause is the most time that may pass between two calls of
// [Agenda.Due] without counting as downtime.
const LongestPause = 2 * time.Minute

// Agenda is one scheduler's view. What it remembers may be lost at any time.
type Agenda struct {
	settings  config.Scheduler
	schedules schedule.Cache

	// awake is when the last downtime ended, and asked when Due was last called.
	awake, asked time.Time
	// caughtUp holds the jobs that were given a catch-up run since then.
	caughtUp map[events.JobID]bool
	surveys  map[events.JobID]survey
}

// New returns the agenda of a scheduler that is starting.
func New(settings config.Scheduler) *Agenda { return &Agenda{settings: settings} }

// Due returns the commands to give now.
func (a *Agenda) Due(s state.State, now time.Time) []state.Command {
	// A suspended machine and a clock that was set look like downtime too. Only
	// the wall clock shows them, so the monotonic reading is dropped.
	now = now.Round(0)
	if now.Sub(a.asked).Abs() > LongestPause {
		*a = Agenda{
			settings: a.settings, awake: now,
			schedules: schedule.Cache{}, caughtUp: map[events.JobID]bool{}, surveys: map[events.JobID]survey{},
		}
	}
	a.asked = now

	jobs := s.Jobs()
	var commands []state.Command
	for _, job := range jobs {
		if !s.Owns(job) || !job.Schedule.Enabled || job.Paused || job.Running() {
			continue
		}
		if run, due := a.run(job, now); due {
			commands = append(commands, run)
		}
	}
	if !a.settled(0, now) {
		return commands
	}
	return slices.Concat(commands, a.upkeep(s, jobs, now), scans(s, now))
}

// settled reports whether the boot grace, and a further delay, are over.
func (a *Agenda) settled(delay time.Duration, now time.Time) bool {
	return now.Sub(a.awake) >= a.settings.BootGrace.Duration()+delay
}

func request(job events.JobID, repository events.RepositoryID) events.Request {
	return events.Request{ID: events.NewTaskID(), JobID: job, RepositoryID: repository, Initiator: events.ByScheduler}
}
