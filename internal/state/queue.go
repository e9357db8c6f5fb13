package state

import (
	"slices"

	"github.com/synvault/synvault/pkg/events"
)

// Claimable lists the open tasks that a service may work on now, in order. A task
// waits for earlier ones that would get in its way.
func (s State) Claimable(side events.Side, service events.Service) (ready Open) {
	open := s.OpenTasks()
	if !slices.ContainsFunc(open, func(task *Task) bool { return task.Part(side).Service == service }) {
		return nil
	}
	earlier := queue{make(map[events.JobID]bool, len(open)), map[events.RepositoryID]bool{}, map[events.RepositoryID]bool{}}
	// A run that has not begun lets its host's restores go first, and waits out a drain.
	closed := map[events.Host]bool{}
	for _, host := range s.DrainedHosts() {
		closed[host] = true
	}
	for _, task := range open {
		if task.Noun == events.TaskRestore && task.State.Active() && task.OnHost.Service != events.Catalog {
			closed[task.OnHost.Host] = true
		}
	}
	for _, task := range open {
		if !task.Part(side).Open {
			continue
		}
		blocked := earlier.blocks(side, task)
		if task.Noun == events.TaskRun && task.State == events.Queued {
			blocked = blocked || closed[task.OnHost.Host]
		}
		// A mover has nothing to do for a transfer until its host has started.
		waiting := side == events.MoverSide && task.Noun.OnHost() && task.State == events.Queued
		if !blocked && !waiting && task.Part(side).Service == service {
			ready = append(ready, task)
		}
	}
	return ready
}

// queue remembers what the tasks seen so far will be using.
type queue struct {
	jobs             map[events.JobID]bool
	changed, scanned map[events.RepositoryID]bool
}

// blocks adds a task and reports whether it must wait. A job's snapshots and
// its folders each have one writer at a time, and a scan sees no folder that is
// half copied or half deleted.
func (q queue) blocks(side events.Side, task *Task) (blocked bool) {
	switch task.Noun {
	case events.TaskRun, events.TaskRelease:
		if side == events.HostSide {
			blocked, q.jobs[task.JobID] = q.jobs[task.JobID], true
		}
	case events.TaskPrune, events.TaskCopy:
		blocked = q.jobs[task.JobID] || q.scanned[task.RepositoryID]
		q.jobs[task.JobID], q.changed[task.RepositoryID] = true, true
	case events.TaskScan, events.TaskTakeover:
		blocked = q.changed[task.RepositoryID] || q.scanned[task.RepositoryID]
		q.scanned[task.RepositoryID] = true
	default:
	}
	return blocked
}
