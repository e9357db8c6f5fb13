package catalog

import (
	"context"
	"time"

	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// watchEvery is how often the open tasks are compared with who is alive.
const watchEvery = time.Second

// watch sees to it that no task waits for ever on a process that is gone.
func (c *Catalog) watch(ctx context.Context) error {
	ticker := time.NewTicker(watchEvery)
	defer ticker.Stop()
	for {
		for _, task := range c.Log.Read(state.State.OpenTasks) {
			for _, side := range []events.Side{events.HostSide, events.MoverSide} {
				if step := c.judge(*task, side); step != nil {
					c.record(ctx, step)
				}
			}
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return nil
		}
	}
}

// judge returns what must be recorded about one side of a task, if anything.
func (c *Catalog) judge(task state.Task, side events.Side) events.TaskPayload {
	part, pulse := task.Part(side), c.app.Pulse
	switch {
	case !part.Open:
		return nil
	case part.Claimed() && !pulse.Dead(part.Worker):
		return nil
	case part.Claimed() && side == events.MoverSide:
		return events.Abandoned{Task: task.Task, Worker: part.Worker}
	case !task.State.Active() || task.Run.Sealed:
		// What remains waits for the process to come back.
		return nil
	case part.Claimed():
		return interruption(task, "the %s on %s stopped during this %s", part.Service, part.Host, task.Noun)
	case task.Noun == events.TaskRelease || !pulse.SilentSince(task.RequestedAt):
		return nil
	}
	var able, drained bool
	for _, heartbeat := range pulse.Offering(part.Service) {
		if part.For(part.Service, heartbeat.Worker) {
			may := side == events.HostSide || c.Log.Read(func(s state.State) bool { return s.MayMove(heartbeat.Worker.Host, task) })
			able, drained = able || may, drained || !may
		}
	}
	switch {
	case able:
		return nil
	case drained:
		return unavailable(task, "every mover that could do this is on a drained host; see `synvault host list`")
	}
	return unavailable(task, "no %s is running (host: %s)", part.Service, part.Host)
}

func unavailable(task state.Task, format string, args ...any) events.Ended {
	return state.Fail(task.Task, events.Errorf(events.CodeUnavailable, format, args...), "")
}

func interruption(task state.Task, format string, args ...any) events.Ended {
	cause := events.AsError(events.Errorf(events.CodeInterrupted, format, args...), "")
	return events.Ended{Task: task.Task, State: events.Interrupted, Error: cause}
}

func (c *Catalog) record(ctx context.Context, step events.TaskPayload) {
	// A refusal means that the task has moved on, and it is looked at again.
	if err := c.Log.Execute(ctx, state.Record{Payload: step}); err == nil {
		c.Logger.Info(string(step.Kind()), "id", step.About().ID)
	}
}

// DropPending ends the tasks that an earlier process asked for and nobody now
// waits for, so that a single command does only its own work. What cleans up or
// commits still goes on.
func (c *Catalog) DropPending(ctx context.Context) {
	for _, task := range c.Log.Read(state.State.OpenTasks) {
		if task.State.Active() && !task.Run.Sealed && task.Noun != events.TaskRelease && task.Noun != events.TaskPrune {
			c.record(ctx, interruption(*task, "synvault stopped during this %s", task.Noun))
		}
	}
}
