package state

import (
	"time"

	"github.com/synvault/synvault/pkg/events"
)

// FoldHistory forgets old tasks.
type FoldHistory events.HistoryFolded

func (c FoldHistory) decide(State, time.Time) (*events.Event, error) {
	return emit(events.AnyHost, events.Installation, events.HistoryFolded{Before: c.Before.UTC()})
}

// forgetTasks keeps each job's latest task of each kind, however old.
func (s State) forgetTasks(before time.Time) {
	var old []Task
	for _, task := range tasks.page(s, "", OldestFirst, "") {
		if !task.Settled() || !task.FinishedAt.Before(before) {
			continue
		}
		if latest, _ := latestTasks.get(s, latestKey(task.JobID, task.Noun)); latest != task.ID {
			old = append(old, Task{Task: task.Task, JobID: task.JobID, Number: task.Number})
		}
	}
	for _, task := range old {
		tasks.delete(s, string(task.ID))
		taskList.delete(s, ordinal(task.Number))
		jobRuns.delete(s, string(task.JobID)+"/"+ordinal(task.Number))
	}
}

// recall gives a host back a job whose own events were folded away, from a
// request that carries it.
func (s State) recall(job events.Job, owner events.InstallationID, anchor *events.Anchor, now time.Time) {
	if _, known := jobs.get(s, string(job.ID)); known {
		return
	}
	s.saveJob(job, owner, now)
	if anchor != nil {
		anchors.put(s, string(job.ID), *anchor)
	}
}
