// Package driver takes tasks through their lives: claim, work under cancel and
// a no-progress deadline, report, clean up. It acts on the state rather than on
// single events, so a restarted process simply carries on.
package driver

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/synvault/synvault/internal/bus"
	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/seal"
	"github.com/synvault/synvault/internal/stall"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/internal/transfer"
	"github.com/synvault/synvault/pkg/events"
)

// Process is what the services of one process have in common.
type Process struct {
	Worker  events.Worker
	Bus     *bus.Bus
	Log     *bus.Log
	Staging transfer.Staging
	Limits  config.Limits
	// Key lives only in memory. Users' keys are sealed to it for a restore.
	Key    seal.Key
	Logger *slog.Logger
}

// Role is a service's part in the tasks that are its own.
type Role interface {
	// Perform does the work. Its context ends when the task does, or stalls.
	Perform(ctx context.Context, task state.Task) (events.Result, error)
	// Settle cleans up after the task has ended, perhaps in a later process.
	Settle(ctx context.Context, task state.Task) (warnings []string, err error)
}

// Driver drives the tasks of one service.
type Driver struct {
	Process
	Service events.Service
	Role    Role
	// Slots bounds the transfers that are active at once; 0 does not.
	Slots int
}

// hungLimit is how long a mover waits for work that was told to stop. No context
// interrupts a system call on a dead NFS mount.
const hungLimit = 3 * time.Second

func (d Driver) side() events.Side {
	if d.Service == events.Mover {
		return events.MoverSide
	}
	return events.HostSide
}

// Run drives tasks until ctx ends. What is under way then is left as a crash
// would leave it, for the next process to recover.
func (d Driver) Run(ctx context.Context) error {
	var all sync.WaitGroup
	defer all.Wait()
	driving, finished := map[events.TaskID]bool{}, make(chan events.TaskID)
	for {
		changed := d.Log.Changed()
		for _, task := range d.admit(driving) {
			driving[task.ID] = true
			all.Go(func() {
				d.drive(ctx, task)
				select {
				case finished <- task.ID:
				case <-ctx.Done():
				}
			})
		}
		select {
		case <-changed:
		case id := <-finished:
			delete(driving, id)
		case <-ctx.Done():
			return nil
		}
	}
}

// admit returns the tasks to take up now.
func (d Driver) admit(driving map[events.TaskID]bool) (admitted []state.Task) {
	claimable := bus.Read(d.Log, func(s state.State) []state.Task { return s.Claimable(d.side()) })
	takesSlot := func(task state.Task) bool { return d.Slots > 0 && task.Noun.Transfers() && task.State.Active() }
	busy := 0
	for _, task := range claimable {
		if driving[task.ID] && takesSlot(task) {
			busy++
		}
	}
	for _, task := range claimable {
		part := task.Part(d.side())
		// Only the catalog says when another's claim is void. What an ended task
		// left on a host is for whoever is there now.
		foreign := part.Claimed() && part.Worker != d.Worker && (task.State.Active() || d.side() == events.MoverSide)
		if driving[task.ID] || foreign || !part.For(d.Service, d.Worker) {
			continue
		}
		if takesSlot(task) {
			if busy >= d.Slots {
				continue
			}
			busy++
		}
		admitted = append(admitted, task)
	}
	return admitted
}

func (d Driver) drive(ctx context.Context, task state.Task) {
	if err := d.claim(ctx, task); err != nil {
		d.Logger.Debug("not claimed", "task", task.ID, "error", err)
		return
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
	if task = <-over; ctx.Err() == nil && !task.State.Active() && task.Part(d.side()).Open {
		d.settle(ctx, task)
	}
}

func (d Driver) claim(ctx context.Context, task state.Task) error {
	switch {
	case d.side() == events.MoverSide:
		return d.record(ctx, events.Assigned{Task: task.Task, Worker: d.Worker})
	case task.State.Active():
		return d.record(ctx, events.Started{Task: task.Task, Worker: d.Worker})
	}
	return nil
}

func (d Driver) perform(ctx, work context.Context, task state.Task) {
	result, err := guard(work, d, func(ctx context.Context) (events.Result, error) { return d.Role.Perform(ctx, task) })
	end := events.Ended{Task: task.Task, State: events.Completed, Result: result}
	switch {
	case work.Err() != nil, err == nil && !task.EndedBy(d.side()):
		return
	case err != nil:
		end.State, end.Error = events.Failed, events.AsError(err, failureCode(task.Noun))
		d.Logger.Warn(string(task.Noun)+" failed", "id", task.ID, "error", err)
	}
	if err := d.record(ctx, end); events.CodeOf(err) == events.CodeInvalid {
		// The result is too large for the bus, and the task must still end.
		_ = d.record(ctx, state.Fail(task.Task, err, ""))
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

func (d Driver) settle(ctx context.Context, task state.Task) {
	warnings, err := guard(ctx, d, func(ctx context.Context) ([]string, error) { return d.Role.Settle(ctx, task) })
	if ctx.Err() != nil {
		return
	}
	if err != nil {
		warnings = append(warnings, "could not clean up: "+err.Error())
		d.Logger.Warn("could not clean up after "+string(task.Noun), "id", task.ID, "error", err)
	}
	if err := d.record(ctx, events.Settled{Task: task.Task, Side: d.side(), Warnings: warnings}); err != nil {
		d.Logger.Debug("not settled", "task", task.ID, "error", err)
	}
}

// guard runs work under the no-progress deadline, and gives up on it if it does
// not stop when told to.
func guard[T any](parent context.Context, d Driver, work func(context.Context) (T, error)) (T, error) {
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
		return d.Log.Execute(ctx, state.Record{Payload: step})
	}
	return d.Log.Report(ctx, d.Worker.Host, step)
}

// AwaitOther waits for the other side of a task, which has a deadline of its own.
func (p Process) AwaitOther(ctx context.Context, id events.TaskID, wanted func(state.Task) bool) (state.Task, error) {
	defer stall.Pause(ctx)()
	return p.Log.AwaitTask(ctx, id, wanted)
}

// Request returns the payload that asked for an open task.
func (p Process) Request(id events.TaskID) events.Payload {
	return bus.Read(p.Log, func(s state.State) events.Payload { return s.Request(id) })
}
