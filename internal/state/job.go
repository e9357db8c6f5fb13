package state

import (
	"iter"
	"slices"
	"time"

	"github.com/synvault/synvault/pkg/events"
)

// Job is a job and where its runs stand.
type Job struct {
	events.Job
	// Installation owns the job.
	Installation events.InstallationID
	// Number counts jobs in the order that they were made.
	Number    int64
	Paused    bool `json:",omitempty"`
	Deleted   bool `json:",omitempty"`
	CreatedAt time.Time
	UpdatedAt time.Time
	// ScheduledSince is when the schedule last changed or resumed. Earlier
	// slots were not missed.
	ScheduledSince time.Time

	LastRun       LastRun   `json:",omitzero"`
	LastSuccessAt time.Time `json:",omitzero"`
	// LastSlot is the latest scheduled time that a run has answered.
	LastSlot time.Time `json:",omitzero"`

	Chain Chain `json:",omitzero"`
	// Sequence is that of the job's newest point so far.
	Sequence int64
	Points   int
	// Bytes is the size of the job's points in all repositories.
	Bytes int64
	// Unusable counts the replicas of the job's points that would not restore.
	Unusable int `json:",omitempty"`
}

// LastRun is the latest run of a job, which may still be active.
type LastRun struct {
	ID          events.TaskID
	State       events.TaskState
	Initiator   events.Initiator
	Attempt     int `json:",omitempty"`
	RequestedAt time.Time
	FinishedAt  time.Time     `json:",omitzero"`
	Error       *events.Error `json:",omitempty"`
}

const (
	jobs     table[Job]           = "job/"
	jobNames table[events.JobID]  = "job-name/"
	anchors  table[events.Anchor] = "anchor/"
)

// Job returns the job with the given id, even if it is deleted or foreign.
func (s State) Job(id events.JobID) (Job, error) {
	job, found := jobs.get(s, string(id))
	if !found {
		return Job{}, events.Errorf(events.CodeJobNotFound, "there is no job %q; `synvault job list` shows them", id)
	}
	return job, nil
}

// mustJob returns the job of a point or a task, or a zero Job on a host that
// was not shown it.
func (s State) mustJob(id events.JobID) Job {
	job, _ := jobs.get(s, string(id))
	return job
}

// Jobs lists all jobs by name, with the deleted and foreign ones.
func (s State) Jobs() []Job { return collect(s.JobsAfter("")) }

// OwnJobs lists the jobs that this installation runs, by name.
func (s State) OwnJobs() []Job {
	return slices.DeleteFunc(s.Jobs(), func(job Job) bool { return !s.Owns(job) })
}

// JobsAfter yields the jobs from a cursor on.
func (s State) JobsAfter(after Cursor) iter.Seq2[Cursor, Job] {
	return lookUp(s, jobs, jobNames.page(s, "", OldestFirst, after))
}

// FindJobs returns the jobs that a name or id can mean: first the one that this
// installation runs, then deleted and foreign ones, newest first.
func (s State) FindJobs(ref string) ([]Job, error) {
	named := collect(lookUp(s, jobs, jobNames.page(s, ref+" ", NewestFirst, "")))
	if len(named) == 0 {
		job, err := s.Job(events.JobID(ref))
		return []Job{job}, err
	}
	if i := slices.IndexFunc(named, s.Owns); i > 0 {
		named = slices.Concat(named[i:i+1], named[:i], named[i+1:])
	}
	return named, nil
}

// FindJob returns the first of [State.FindJobs].
func (s State) FindJob(ref string) (Job, error) {
	found, err := s.FindJobs(ref)
	return found[0], err
}

// Owns reports whether the job is one that this installation runs.
func (s State) Owns(job Job) bool { return !job.Deleted && job.Installation == s.Installation().ID }

// Anchor returns the base of the job's next incremental, or nil.
func (s State) Anchor(id events.JobID) *events.Anchor {
	if anchor, found := anchors.get(s, string(id)); found {
		return &anchor
	}
	return nil
}

// Running reports whether the job has an active run.
func (j Job) Running() bool { return j.LastRun.State.Active() }

func (j Job) uses(id events.RepositoryID) bool {
	return j.RepositoryID == id || j.Copy != nil && j.Copy.RepositoryID == id
}

func (j Job) nameKey() string { return j.Name + " " + ordinal(j.Number) }

func (s State) saveJob(settings events.Job, owner events.InstallationID, now time.Time) {
	job, found := jobs.get(s, string(settings.ID))
	if found {
		jobNames.delete(s, job.nameKey())
	} else {
		job = Job{Number: s.next("job"), CreatedAt: now}
	}
	if !found || job.Schedule != settings.Schedule {
		job.ScheduledSince = now
	}
	if found && job.Source != settings.Source {
		s.dropAnchor(&job, "the job has a new source")
	}
	job.Job, job.Installation, job.UpdatedAt = settings, owner, now
	jobs.put(s, string(job.ID), job)
	jobNames.put(s, job.nameKey(), job.ID)
}

func (s State) switchJob(id events.JobID, paused bool, now time.Time) {
	jobs.update(s, string(id), func(job *Job) {
		job.Paused, job.UpdatedAt, job.ScheduledSince = paused, now, now
	})
}

func (s State) deleteJob(e events.Event, p events.JobDeleted) {
	e.Payload = p.Release
	s.applyRequest(e, p.Release)
	jobs.update(s, string(p.Release.JobID), func(job *Job) { job.Deleted, job.UpdatedAt = true, e.Time })
}

func (s State) forgetJob(job Job) {
	if job.Installation != s.Installation().ID {
		jobs.delete(s, string(job.ID))
		jobNames.delete(s, job.nameKey())
	}
}

func (s State) dropAnchor(job *Job, why string) {
	anchors.delete(s, string(job.ID))
	job.Chain.Anchor, job.Chain.Broken = "", why
}
