package state

import (
	"time"

	"github.com/synvault/synvault/pkg/events"
)

// MoverStep adds a step of the mover that holds a task. One that was given up
// for dead, and wakes, no longer speaks for it.
type MoverStep struct {
	Worker  events.Worker
	Payload events.TaskPayload
}

func (c MoverStep) decide(s State, now time.Time) (*events.Event, error) {
	task, err := s.Task(c.Payload.About().ID)
	if err != nil {
		return nil, err
	}
	if task.OnMover.Worker != c.Worker {
		return refuse(events.CodeInvalidTransition, "%s %s is no longer this mover's", task.Noun, task.ID.Short())
	}
	return Record{Payload: c.Payload}.decide(s, now)
}

// MayMove reports whether a host's mover may take on a task, or segments of it.
// A drained one only finishes what is under way in a repository that no other
// host can reach.
func (s State) MayMove(host events.Host, task Task) bool {
	if s.Drained(host) {
		return task.OnMover.Host == host && (task.OnMover.Claimed() || task.Prepared || !task.State.Active())
	}
	return ServedBy(task.OnMover.Host, host)
}
