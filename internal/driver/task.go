package driver

import (
	"context"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v7"

	"github.com/synvault/synvault/internal/stall"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

const (
	// hungLimit is how long a mover waits for work that was told to stop. No
	// context interrupts a system call on a dead NFS mount.
	hungLimit = 3 * time.Second
	// Clean-up is tried only a few times, since the job's next run waits for it.
	// What it leaves, that run's clean-up takes.
	settleTries = 3
	settlePause = 100 * time.Millisecond
)

// drive takes a task as far as this process can. An error is the log's refusal.
func (d Driver) drive(ctx context.Context, task state.Task) error {
	if err := d.claim(ctx, task); err != nil {
		return fmt.Errorf("claim: %w", err)
	}
	// Others may have carried the task on since it was admitted.
	task, err := d.Log.Find(state.State.Task, task.ID)
	if err != nil {
		return err
	}

	// The work goes on for as long as the task is active and this process's own.
	work, stop := context.WithCancel(ctx)
	over := make(chan state.Task, 1)
	go func() {
		defer stop()
		latest, _ := d.Log.AwaitTask(ctx, task.ID, func(t state.Task) bool { // ctx is checked below
			return !t.State.Active() || t.Part(d.side()).Worker != d.Worker
		})
		over <- latest
	}()
	if task.State.Active() {
		d.perform(ctx, work, task)
	}
	if task = <-over; ctx.Err() != nil || task.State.Active() || !task.Part(d.side()).Open || d.foreign(&task) {
		return nil
	}
	return d.settle(ctx, task)
}

func (d Driver) claim(ctx context.Context, task state.Task) error {
	switch {
	case d.side() == events.MoverSide:
		return d.Log.Execute(ctx, state.Record{Payload: events.Assigned{Task: task.Task, Worker: d.Worker}})
	case task.State.Active():
		return d.record(ctx, events.Started{Task: task.Task, Worker: d.Worker})
	}
	return nil
}

func (d Driver) perform(ctx, work context.Context, task state.Task) {
	result, err := d.guard(work, func(ctx context.Context) (events.Result, error) { return d.Role.Perform(ctx, task) })
	end := events.Ended{Task: task.Task, State: events.Completed, Result: result}
	switch {
	case work.Err() != nil, err == nil && !task.EndedBy(d.side()):
		return
	case err != nil:
		end.State, end.Error = events.Failed, events.AsError(err, failureCode(task.Noun))
		d.Logger.Warn(string(task.Noun)+" failed", "id", task.ID, "error", err)
	}
	if err := d.record(ctx, end); err != nil && ctx.Err() == nil {
		// The result may be too large for the bus, and the task must still end. If
		// this is refused too, it has ended or is in other hands.
		_ = d.record(ctx, state.Fail(task.Task, err, failureCode(task.Noun)))
	}
}

func failureCode(noun events.TaskKind) events.Code {
	switch noun {
	case events.TaskRestore, events.TaskDrill:
		return events.CodeRestoreFailed
	case events.TaskInspect, events.TaskRelease:
		return events.CodeSnapshotFailed
	default:
		return events.CodeTransferFailed
	}
}

func (d Driver) settle(ctx context.Context, task state.Task) error {
	warnings, err := d.guard(ctx, func(ctx context.Context) ([]string, error) {
		warnings, err := backoff.Retry(ctx, func() ([]string, error) { return d.Role.Settle(ctx, task) },
			backoff.WithBackOff(backoff.NewConstantBackOff(settlePause)), backoff.WithMaxTries(settleTries))
		return warnings, backoff.LastError(err)
	})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		warnings = append(warnings, "could not clean up: "+err.Error())
		d.Logger.Warn("could not clean up after "+string(task.Noun), "id", task.ID, "error", err)
	}
	return d.record(ctx, events.Settled{Task: task.Task, Side: d.side(), Warnings: warnings})
}

// guard runs work under the no-progress deadline, and gives up on it if it does
// not stop when told to.
func (d Driver) guard[T any](parent context.Context, work func(context.Context) (T, error)) (T, error) {
	ctx, cancel := stall.Watch(parent, d.Limits.Stall.Duration)
	defer cancel()
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		value, err := work(ctx)
		done <- outcome{value, err}
	}()

	// A host may have a guest to thaw before anything else touches its source.
	patience := d.Limits.Stall.Duration
	if d.side() == events.MoverSide {
		patience = hungLimit
	}
	var result outcome
	select {
	case result = <-done:
	case <-ctx.Done():
		select {
		case result = <-done:
		case <-time.After(patience):
			result.err = ctx.Err()
		}
	}
	if result.err != nil && ctx.Err() != nil {
		result.err = context.Cause(ctx)
	}
	return result.value, result.err
}

// record adds a step to a task: a mover appends it, and a host reports it.
func (d Driver) record(ctx context.Context, step events.TaskPayload) error {
	if d.side() == events.MoverSide {
		return d.Log.Execute(ctx, state.MoverStep{Worker: d.Worker, Payload: step})
	}
	return d.Log.Report(ctx, d.Worker.Host, step)
}
