package state

import (
	"time"

	"github.com/synvault/synvault/pkg/events"
)

func (s State) applyRequest(e events.Event, p events.RequestPayload) {
	request, noun := p.Requested(), events.TaskKind(p.Kind().Noun())
	task := Task{
		ID: request.ID, Noun: noun,
		Number:       s.next("task"),
		Owner:        e.Owner,
		JobID:        request.JobID,
		RepositoryID: request.RepositoryID,
		Initiator:    request.Initiator,
		State:        events.Queued,
		RequestedAt:  e.Time,
	}
	if noun.OnHost() {
		task.OnHost = Part{Host: e.Host, Open: true}
	}
	if noun.OnMover() {
		repository, _ := repositories.get(s, string(request.RepositoryID))
		task.OnMover = Part{Service: events.Mover, Host: repository.Host, Open: true}
	}

	switch p := p.(type) {
	case events.RunRequested:
		task.OnHost.Service = ServiceFor(p.Job.Source.Kind, events.Runner)
		s.requestRun(&task, p)
	case events.ReleaseRequested:
		s.recall(p.Job, p.Installation, nil, e.Time)
		jobs.update(s, string(p.JobID), func(job *Job) {
			task.OnHost.Service = ServiceFor(job.Source.Kind, events.Runner)
			s.dropAnchor(job, "the anchor was released")
		})
	case events.InspectRequested:
		task.OnHost.Service = ServiceFor(p.Source.Kind, events.Runner)
	case events.RestoreRequested:
		task.PointID, task.OnHost.Node = p.Point.ID, p.Node
		task.OnHost.Service = RestoringService(p.Point, p.Destination)
		tasks.update(s, string(p.Retries), func(failed *Task) { failed.RetriedAs = task.ID })
	case events.PruneRequested:
		tasks.update(s, string(s.mustJob(p.JobID).LastRun.ID), func(run *Task) {
			if p.AfterRun && run.State == events.Completed && run.RepositoryID == p.RepositoryID && run.Run.Prune == "" {
				run.Run.Prune = task.ID
			}
		})
	case events.AttachRequested:
		task.OnMover.Host = p.Repository.Host
	case events.ProbeRequested:
		task.OnMover.Host = p.Repository.Host
	case events.CopyRequested:
		from, _ := repositories.get(s, string(p.From))
		task.OnMover.Host, _ = commonHost(from.Host, task.OnMover.Host)
	}

	tasks.put(s, string(task.ID), task)
	requests.add(s, string(task.ID), e)
	openTasks.add(s, ordinal(task.Number), task.ID)
	if task.JobID != "" {
		taskList.put(s, ordinal(task.Number), task.ID)
	}
}

func (s State) applyToTask(e events.Event, p events.TaskPayload) {
	task, found := tasks.get(s, string(p.About().ID))
	if !found {
		return
	}
	switch p := p.(type) {
	case events.Started:
		task.OnHost.Worker = p.Worker
		task.start(e.Time)
	case events.Assigned:
		task.OnMover.Worker = p.Worker
		task.start(e.Time)
	case events.Abandoned:
		task.OnMover.Worker = events.Worker{}
	case events.RestorePrepared:
		task.State, task.Prepared, task.BytesTotal = events.Running, true, p.Plan.Bytes()
		s.savePlan(task.ID, p.Plan)
	case events.PrunePlanned:
		s.withdraw(task, p.Points, e.Time)
	case events.Ended:
		s.end(&task, p, e.Time)
	case events.Settled:
		task.Part(p.Side).Open = false
		task.Warnings = append(task.Warnings, p.Warnings...)
	default:
		s.applyToRun(&task, p, e.Time)
	}
	s.saveTask(task)
}

func (t *Task) start(now time.Time) {
	if t.State != events.Queued {
		return
	}
	t.State, t.StartedAt = events.Running, now
	if t.Noun.Transfers() {
		t.State = events.Preparing
	}
}

func (s State) end(task *Task, p events.Ended, now time.Time) {
	p.Warnings = append(task.Warnings, p.Warnings...)
	task.State, task.Error, task.Result, task.FinishedAt = p.State, p.Error, p.Result, now

	// A side that never began has nothing to clean up, and some never have. An
	// anchor is released however its task ends.
	task.OnHost.Open = task.Noun == events.TaskRelease || task.OnHost.Claimed() && task.Noun.Transfers()
	task.OnMover.Open = !task.StartedAt.IsZero() && (task.Noun == events.TaskRun && task.Prepared || task.Noun == events.TaskCopy ||
		task.Noun == events.TaskRestore && task.State == events.Failed || task.Noun == events.TaskPrune && task.State != events.Completed)

	switch task.Noun {
	case events.TaskRun:
		s.endRun(*task)
	case events.TaskRestore, events.TaskDrill:
		s.endRestore(*task)
	case events.TaskCopy:
		s.endCopy(*task)
	case events.TaskScan:
		repositories.update(s, string(task.RepositoryID), func(r *Repository) { r.ScannedAt = now })
	default:
	}
	if task.JobID != "" {
		latestTasks.put(s, latestKey(task.JobID, task.Noun), task.ID)
	}
}

// saveTask stores a task, and drops its working rows once it is settled.
func (s State) saveTask(task Task) {
	id := string(task.ID)
	tasks.put(s, id, task)
	if task.Noun == events.TaskRun {
		s.mirrorRun(task)
	}
	if !task.Settled() {
		return
	}
	openTasks.delete(s, ordinal(task.Number))
	requests.delete(s, id)
	if task.Noun != events.TaskRun {
		plans.delete(s, id)
		links.clear(s, id+"/")
		return
	}
	snapshots.delete(s, id)
	for i := range task.Run.Streams {
		uploads.delete(s, uploadKey(task.ID, i))
	}
}
