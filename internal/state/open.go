package state

import (
	"iter"
	"slices"

	"github.com/synvault/synvault/pkg/events"
)

// Open holds open tasks, oldest first. Every service looks at all of them after
// each event, so they are neither read nor copied for it: nobody may change one.
type Open []*Task

// With returns the state with its open tasks at hand.
func (s State) With(open Open) State {
	s.open = &open
	return s
}

// Reopen returns the open tasks, given what they were before the events of some owners.
func (s State) Reopen(before Open, changed map[events.Owner]bool) Open {
	open := make(Open, 0, len(before)+1)
	for _, task := range before {
		if !changed[task.Owner] {
			open = append(open, task)
		} else if now, found := tasks.get(s, string(task.ID)); found && !now.Settled() {
			open = append(open, &now)
		}
	}
	var known Cursor
	if len(before) > 0 {
		known = Cursor(ordinal(before[len(before)-1].Number))
	}
	for _, task := range s.OpenTasksAfter(known) {
		open = append(open, &task)
	}
	return open
}

// OpenTasks lists the tasks that are active or not yet cleaned up.
func (s State) OpenTasks() Open {
	if s.open != nil {
		return *s.open
	}
	return s.Reopen(nil, nil)
}

// atHand returns an open task without reading its row.
func (s State) atHand(id events.TaskID) (Task, bool) {
	if s.open != nil {
		for _, task := range *s.open {
			if task.ID == id {
				own := *task
				own.Warnings = slices.Clone(own.Warnings) // the one part that readers add to
				return own, true
			}
		}
	}
	return Task{}, false
}

// OpenTasksAfter yields the open tasks from a cursor on.
func (s State) OpenTasksAfter(after Cursor) iter.Seq2[Cursor, Task] {
	return lookUp(s, tasks, openTasks.page(s, "", OldestFirst, after))
}
