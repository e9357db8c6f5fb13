package state

import (
	"time"

	"github.com/synvault/synvault/pkg/events"
)

// Record adds a trusted service's step to the life of a task.
type Record struct{ Payload events.TaskPayload }

func (c Record) decide(s State, now time.Time) (*events.Event, error) {
	task, err := s.Task(c.Payload.About().ID)
	if err != nil {
		return nil, err
	}
	if c.Payload.About() != task.Task {
		return refuse(events.CodeInvalid, "task %s is a %s", task.ID.Short(), task.Noun)
	}

	// These may follow a task's end.
	switch p := c.Payload.(type) {
	case events.Assigned:
		return task.claim(events.MoverSide, p.Worker, p)
	case events.Abandoned:
		if task.OnMover.Worker != p.Worker || !task.OnMover.Open {
			return done()
		}
		return task.emit(p)
	case events.Ended:
		return task.end(p)
	case events.Settled:
		if !task.Part(p.Side).Open {
			return done()
		}
		if task.State.Active() {
			return task.wrongState(p)
		}
		return task.emit(p)
	}

	if !task.State.Active() {
		return task.wrongState(c.Payload)
	}
	switch p := c.Payload.(type) {
	case events.Started:
		if task.Noun == events.TaskRun && !task.OnHost.Claimed() && s.Drained(task.OnHost.Host) {
			return refuse(events.CodeInvalidTransition, "host %s is drained", task.OnHost.Host)
		}
		return task.claim(events.HostSide, p.Worker, p)
	case events.RunPrepared, events.RestorePrepared:
		if task.Prepared {
			return done()
		}
		return task.emit(p)
	case events.PrunePlanned:
		return s.decidePrune(task, p, now)
	default:
		return s.decideRunStep(task, p)
	}
}

func (t Task) claim(side events.Side, worker events.Worker, p events.Payload) (*events.Event, error) {
	switch part := t.Part(side); {
	case part.Worker == worker:
		return done()
	case part.Claimed() || !part.Open || !ServedBy(part.Host, worker.Host):
		return refuse(events.CodeInvalidTransition, "%s %s is not there to be claimed", t.Noun, t.ID.Short())
	}
	return t.emit(p)
}

func (t Task) end(p events.Ended) (*events.Event, error) {
	switch {
	case t.State == p.State && !t.State.Active():
		return done()
	case !t.State.Active():
		return t.wrongState(p)
	case t.Run.Sealed && p.State != events.Failed:
		return refuse(events.CodeInvalidTransition, "run %s has stored everything and is being committed", t.ID.Short())
	case p.State == events.Completed && t.State == events.Running && t.Noun != events.TaskRun,
		p.State == events.Cancelled,
		(p.State == events.Failed || p.State == events.Interrupted) && p.Error != nil:
		return t.emit(p)
	}
	return t.wrongState(p)
}

func (t Task) wrongState(p events.Payload) (*events.Event, error) {
	return refuse(events.CodeInvalidTransition, "%s %s is %s, so %s cannot follow", t.Noun, t.ID.Short(), t.State, p.Kind())
}

// Cancel returns the command that cancels a task.
func Cancel(task events.Task) Command {
	return Record{Payload: events.Ended{Task: task, State: events.Cancelled}}
}

// Fail returns the step that fails a task.
func Fail(task events.Task, err error, fallback events.Code) events.Ended {
	return events.Ended{Task: task, State: events.Failed, Error: events.AsError(err, fallback)}
}

// Report adds a step that a host claims to have taken. A host speaks only for
// its own side of its own tasks.
type Report struct {
	Host    events.Host
	Payload events.TaskPayload
}

func (c Report) decide(s State, now time.Time) (*events.Event, error) {
	task, err := s.Task(c.Payload.About().ID)
	if err != nil {
		return nil, err
	}
	if task.OnHost.Host != c.Host || s.Revoked(c.Host) || !s.hostMay(task, c.Payload) {
		return refuse(events.CodeForbidden, "host %s may not report %s for %s", c.Host, c.Payload.Kind(), task.ID.Short())
	}
	return Record{Payload: c.Payload}.decide(s, now)
}

func (s State) hostMay(task Task, payload events.TaskPayload) bool {
	switch p := payload.(type) {
	case events.Started, events.SnapshotTaken, events.StreamSent:
		return true
	case events.Settled:
		return p.Side == events.HostSide
	case events.Ended:
		return !task.Run.Sealed && p.State != events.Cancelled && s.withinPlan(task, p.Findings)
	}
	return false
}
