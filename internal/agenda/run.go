package agenda

import (
	"hash/crc32"
	"time"

	"github.com/synvault/synvault/internal/schedule"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// run returns the run that an idle, scheduled job is due for.
func (a *Agenda) run(job state.Job, now time.Time) (_ state.RequestRun, due bool) {
	run := state.RequestRun{JobID: job.ID, Initiator: events.ByScheduler}
	slots, err := a.schedules.Parse(job.Schedule)
	if err != nil {
		return run, false // the health check reports it
	}
	answered := schedule.LastOf(now, job.LastSlot, job.ScheduledSince)
	if run.Slot, due = slots.Latest(answered, now); due {
		_, missed := slots.Latest(answered, a.awake)
		run.CatchUp = missed && a.mayCatchUp(job.ID)
		// A slot that is on time does not wait, and makes up for those missed.
		due = run.Slot.After(a.awake) || run.CatchUp && a.settled(a.jitter(job.ID), now)
	} else {
		run.Retries, due = job.LastRun.ID, a.retryDue(job.LastRun, now)
	}
	if !due {
		return run, false
	}
	if run.CatchUp {
		a.caughtUp[job.ID] = true
	}
	run.ID = events.NewTaskID()
	return run, true
}

func (a *Agenda) mayCatchUp(job events.JobID) bool {
	return a.settings.CatchUpMaxRuns == 0 || a.caughtUp[job] || len(a.caughtUp) < a.settings.CatchUpMaxRuns
}

// jitter comes from the job's id, so that all schedulers agree on it.
func (a *Agenda) jitter(job events.JobID) time.Duration {
	spread := max(1, uint32(a.settings.CatchUpJitter))
	return time.Duration(crc32.ChecksumIEEE([]byte(job))%spread) * time.Second
}

// retryDue leaves a run that a person started to that person.
func (a *Agenda) retryDue(last state.LastRun, now time.Time) bool {
	backoff := schedule.Backoff{First: a.settings.RetryDelay.Duration(), Factor: 4, Longest: 6 * time.Hour}
	return last.Error != nil && last.Initiator == events.ByScheduler && last.Attempt < a.settings.RetryMaxRuns &&
		schedule.Passed(backoff.Delay(last.Attempt+1), last.FinishedAt, now) && a.settled(0, now)
}
