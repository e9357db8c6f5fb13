package app

import (
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// Step is one stage of a run or a restore.
type Step struct {
	Name string
	// State is empty for a step that the task ended before.
	State events.TaskState
	// Task is the one that does the step, if it is not the task itself.
	Task events.TaskID
}

// Steps says how far a task has come. Only those that move bytes have steps.
func (a *App) Steps(id events.TaskID) []Step {
	return a.Log.Read(func(s state.State) []Step {
		task, _ := s.Task(id) // one that is not there has none
		return steps(s, task)
	})
}

func steps(s state.State, task state.Task) (steps []Step) {
	// The first step that is not done stands as the task does.
	rest := task.State
	if rest == events.Preparing {
		rest = events.Running
	}
	add := func(name string, done bool) {
		step := Step{Name: name, State: events.Completed}
		if !done {
			if step.State, rest = rest, ""; task.State.Active() {
				rest = events.Queued
			}
		}
		steps = append(steps, step)
	}

	completed := task.State == events.Completed
	switch {
	case task.Noun == events.TaskRun:
		add("snapshot", task.Run.Streams > 0)
		add("transfer", task.Run.Sealed)
		add("verify", completed)
		if completed {
			return append(steps, pruneStep(s, task))
		}
		add("prune", false)
	case task.Noun.Transfers():
		add("check", task.Prepared)
		add("receive", completed)
	}
	return steps
}

func pruneStep(s state.State, run state.Task) Step {
	step := Step{Name: "prune", State: events.Completed}
	if prune, err := s.Task(run.Run.Prune); err == nil {
		step.State, step.Task = prune.State, prune.ID
	} else if run.OnMover.Open {
		step.State = events.Running
	}
	return step
}
