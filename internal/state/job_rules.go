package state

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/synvault/synvault/internal/retention"
	"github.com/synvault/synvault/internal/schedule"
	"github.com/synvault/synvault/pkg/events"
)

// DefaultJob returns the settings of a job for which nothing else is said.
func DefaultJob(name string, source events.Source) events.Job {
	return events.Job{
		Name:       name,
		Source:     source,
		BackupType: events.ForeverIncremental,
		Schedule:   events.Schedule{Timezone: "UTC"},
		Retention:  events.Retention{Daily: 7, Weekly: 4, Monthly: 6, Yearly: 1},
		FullEvery:  7,
		Anchor:     events.AnchorHold,
		Quiesce:    events.QuiesceTry,
		VerifyDays: 30,
	}
}

// CreateJob adds a job. Its id is derived from its name.
type CreateJob struct{ Job events.Job }

func (c CreateJob) decide(s State, now time.Time) (*events.Event, error) {
	job := c.Job
	if err := s.CheckNewJob(job, now); err != nil {
		return nil, err
	}
	// A deleted job keeps its id, and with it its points.
	for generation, taken := 0, true; taken; generation++ {
		job.ID = events.JobID(s.derivedID("job", job.Name, generation))
		_, taken = jobs.get(s, string(job.ID))
	}
	return emit(job.Source.Host, job.ID, events.JobCreated{Job: job, Installation: s.Installation().ID})
}

// CheckNewJob says why a job could not be created.
func (s State) CheckNewJob(job events.Job, now time.Time) error {
	if err := checkName("job", job.Name); err != nil {
		return err
	}
	if s.NameTaken(job.Name) {
		return events.Errorf(events.CodeNameTaken, "there is already a job named %s", job.Name)
	}
	return s.checkJob(job, now)
}

// NameTaken reports whether this installation runs a job of that name.
func (s State) NameTaken(name string) bool {
	job, err := s.FindJob(name)
	return err == nil && s.Owns(job)
}

func (s State) checkJob(job events.Job, now time.Time) error {
	switch {
	case job.BackupType != events.Full && job.BackupType != events.ForeverIncremental:
		return events.Errorf(events.CodeTypeUnsupported, "backup type %q is not supported: use full or forever_incremental", job.BackupType)
	case job.Anchor != events.AnchorHold && job.Anchor != events.AnchorBookmark:
		return events.Errorf(events.CodeInvalid, "anchor %q is neither hold nor bookmark", job.Anchor)
	case !slices.Contains([]events.QuiesceMode{events.QuiesceTry, events.QuiesceRequire, events.QuiesceOff}, job.Quiesce):
		return events.Errorf(events.CodeInvalid, "quiesce %q is none of try, require and off", job.Quiesce)
	case job.Source.Kind != events.SourceVM && (job.Quiesce == events.QuiesceRequire || len(job.ExcludeDisks) > 0):
		return events.Errorf(events.CodeInvalid, "only a VM can be quiesced or have disks excluded, and %s is not one", job.Source)
	case job.FullEvery < 0 || job.VerifyDays < 0 || job.DrillDays < 0:
		return events.Errorf(events.CodeInvalid, "full_every, verify_days and drill_days cannot be negative; 0 means never")
	}
	if err := cmp.Or(checkSchedule(job.Schedule, now), retention.Validate(job.Retention)); err != nil {
		return err
	}
	repository, err := s.writableRepository(job.RepositoryID)
	if err != nil || job.Copy == nil {
		return err
	}
	return s.checkCopy(repository, *job.Copy)
}

func checkSchedule(wanted events.Schedule, now time.Time) error {
	if wanted.Cron == "" && wanted.Enabled {
		return events.Errorf(events.CodeInvalidSchedule, "an enabled schedule needs a cron expression")
	}
	// The zone matters without an expression too: retention counts days in it.
	parsed, err := schedule.Parse(cmp.Or(wanted.Cron, "@daily"), wanted.Timezone)
	if err != nil {
		return err
	}
	_, err = parsed.Next(now)
	return err
}

func (s State) checkCopy(first Repository, policy events.CopyPolicy) error {
	second, err := s.writableRepository(policy.RepositoryID)
	if err := errors.Join(err, retention.Validate(policy.Retention)); err != nil {
		return err
	}
	if first.ID == second.ID {
		return events.Errorf(events.CodeInvalid, "a copy belongs in another repository than %s", first.Name)
	}
	if _, shared := commonHost(first.Host, second.Host); !shared {
		return events.Errorf(events.CodeInvalid, "no mover can open both %s, on %s, and %s, on %s",
			first.Name, first.Host, second.Name, second.Host)
	}
	if first.Encoding.Encrypted() && second.Encoding.Encrypted() && !slices.Equal(first.Encoding.Recipients, second.Encoding.Recipients) {
		return events.Errorf(events.CodeInvalid, "%s and %s have different keys, and a mover cannot decrypt to encrypt again",
			first.Name, second.Name)
	}
	return nil
}

// commonHost returns where a mover must be to open two repositories.
func commonHost(a, b events.Host) (events.Host, bool) {
	if a == events.AnyHost {
		return b, true
	}
	return a, ServedBy(b, a)
}

// UpdateJob changes a job's settings.
type UpdateJob struct {
	JobID events.JobID
	// Change is given the current settings. It may be called more than once.
	Change func(*events.Job)
}

func (c UpdateJob) decide(s State, now time.Time) (*events.Event, error) {
	job, err := s.idleJob(c.JobID)
	if err != nil {
		return nil, err
	}
	settings := job.Job
	c.Change(&settings)
	if settings.ID != job.ID || settings.Name != job.Name {
		return refuse(events.CodeInvalid, "job %s cannot be renamed; add another and delete this one", job.Name)
	}
	if settings.Source.Kind != job.Source.Kind {
		return refuse(events.CodeInvalid, "job %s backs up a %s: source and cannot change to another kind", job.Name, job.Source.Kind)
	}
	if err := s.checkJob(settings, now); err != nil {
		return nil, err
	}
	return emit(settings.Source.Host, job.ID, events.JobUpdated{Job: settings, Installation: job.Installation})
}

// SwitchJob pauses or resumes a job.
type SwitchJob events.JobSwitched

func (c SwitchJob) decide(s State, _ time.Time) (*events.Event, error) {
	job, err := s.idleJob(c.JobID)
	if err != nil || job.Paused == c.Paused {
		return nil, err
	}
	return emit(job.Source.Host, job.ID, events.JobSwitched(c))
}

// DeleteJob ends a job and releases its anchor. Its points stay.
type DeleteJob struct {
	JobID   events.JobID
	Release events.TaskID
}

func (c DeleteJob) decide(s State, now time.Time) (*events.Event, error) {
	event, err := ReleaseAnchor{ID: c.Release, JobID: c.JobID, Initiator: events.ByPerson}.decide(s, now)
	if err == nil {
		release, _ := event.Payload.(events.ReleaseRequested)
		event.Payload = events.JobDeleted{Release: release}
	}
	return event, err
}

// ReleaseAnchor has a job's host give up its anchor. The next run is a full.
type ReleaseAnchor struct{ events.Request }

func (c ReleaseAnchor) decide(s State, _ time.Time) (*events.Event, error) {
	job, err := s.idleJob(c.JobID)
	if err != nil {
		return nil, err
	}
	return emit(job.Source.Host, job.ID, events.ReleaseRequested{Request: c.Request, Installation: job.Installation, Job: job.Job})
}

// AdoptJob records a job that a repository holds, or that was taken over.
type AdoptJob events.JobAdopted

func (c AdoptJob) decide(s State, _ time.Time) (*events.Event, error) {
	if !events.IsToken(c.Job.ID) || !events.IsToken(c.Job.Source.Host) {
		return refuse(events.CodeInvalid, "job.json holds an invalid id or host")
	}
	if err := checkName("job", c.Job.Name); err != nil {
		return nil, err
	}
	known, found := jobs.get(s, string(c.Job.ID))
	if found {
		if known.Installation == c.Installation {
			return done()
		}
		c.Job = known.Job
	}
	if c.Installation == s.Installation().ID && s.NameTaken(c.Job.Name) {
		c.Job.Name += "-" + events.TaskID(c.Job.ID).Short()
	}
	return emit(c.Job.Source.Host, c.Job.ID, events.JobAdopted(c))
}

// ownedJob returns a job that this installation runs.
func (s State) ownedJob(id events.JobID) (Job, error) {
	job, err := s.Job(id)
	if err == nil && job.Deleted {
		return Job{}, events.Errorf(events.CodeJobNotFound, "job %s was deleted", job.Name)
	}
	if err == nil {
		err = s.checkOwner(job)
	}
	return job, err
}

func (s State) checkOwner(job Job) error {
	if job.Installation != s.Installation().ID {
		return events.Errorf(events.CodeReadOnly,
			"job %s belongs to another installation; restore from it, or make it yours with `synvault repo takeover`", job.Name)
	}
	return nil
}

// idleJob returns an owned job that has no active run.
func (s State) idleJob(id events.JobID) (Job, error) {
	job, err := s.ownedJob(id)
	if err == nil && job.Running() {
		return Job{}, events.Errorf(events.CodeRunActive,
			"job %s has an active run, %s; wait for it or cancel it", job.Name, job.LastRun.ID.Short())
	}
	return job, err
}
