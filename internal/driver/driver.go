// Package driver takes tasks through their lives: claim, work under cancel and
// a no-progress deadline, report, clean up. It acts on the state rather than on
// single events, so a restarted process simply carries on.
package driver

import (
	"context"
	"log/slog"
	"slices"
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

// refusalPause keeps a task that the log refuses from being tried without end.
const refusalPause = time.Second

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
				if err := d.drive(ctx, task); err != nil {
					d.Logger.Debug("let go of "+string(task.Noun), "id", task.ID, "error", err)
					select {
					case <-time.After(refusalPause):
					case <-ctx.Done():
					}
				}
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
	claimable := d.Log.Read(func(s state.State) state.Open {
		return slices.DeleteFunc(s.Claimable(d.side(), d.Service), func(task *state.Task) bool {
			return d.side() == events.MoverSide && !s.MayMove(d.Worker.Host, *task)
		})
	})
	takesSlot := func(task *state.Task) bool { return d.Slots > 0 && task.Noun.Transfers() && task.State.Active() }
	busy := 0
	for _, task := range claimable {
		if driving[task.ID] && takesSlot(task) {
			busy++
		}
	}
	for _, task := range claimable {
		if driving[task.ID] || d.foreign(task) || !task.Part(d.side()).For(d.Service, d.Worker) {
			continue
		}
		if takesSlot(task) {
			if busy >= d.Slots {
				continue
			}
			busy++
		}
		admitted = append(admitted, *task)
	}
	return admitted
}

// foreign reports whether a task is another's. Only the catalog says when a claim
// is void, but what an ended task left on a host is for whoever is there now.
func (d Driver) foreign(task *state.Task) bool {
	part := task.Part(d.side())
	return part.Claimed() && part.Worker != d.Worker && (task.State.Active() || d.side() == events.MoverSide)
}

// AwaitOther waits for the other side of a task, which has a deadline of its own.
func (p Process) AwaitOther(ctx context.Context, id events.TaskID, wanted func(state.Task) bool) (state.Task, error) {
	defer stall.Pause(ctx)()
	return p.Log.AwaitTask(ctx, id, wanted)
}

// Request returns the payload that asked for an open task.
func (p Process) Request(id events.TaskID) events.Payload {
	return p.Log.Read(func(s state.State) events.Payload { return s.Request(id) })
}
