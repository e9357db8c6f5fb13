package state

import (
	"cmp"
	"fmt"
	"reflect"
	"time"

	"github.com/synvault/synvault/internal/schedule"
	"github.com/synvault/synvault/pkg/events"
)

// RequestRun asks for a backup of a job.
type RequestRun struct {
	ID        events.TaskID
	JobID     events.JobID
	Initiator events.Initiator
	// Full starts a new chain.
	Full bool

	// Slot is the scheduled time that the run answers. Each is answered once.
	Slot    time.Time
	CatchUp bool
	// Retries is the failed run that this one follows. Each is retried once.
	Retries events.TaskID
}

func (c RequestRun) decide(s State, now time.Time) (*events.Event, error) {
	job, err := s.ownedJob(c.JobID)
	if err != nil {
		return nil, err
	}
	if _, repeated := tasks.get(s, string(c.ID)); repeated || c.answered(job, now) {
		return done()
	}
	if job, err = s.idleJob(job.ID); err != nil {
		return nil, err
	}
	// A scheduled run waits in the queue until the host takes work again.
	if err := s.checkTakesWork(job.Source.Host); err != nil && c.Initiator != events.ByScheduler {
		return nil, err
	}
	repository, err := s.writableRepository(job.RepositoryID)
	if err != nil {
		return nil, err
	}

	request := events.RunRequested{
		ID: c.ID, JobID: job.ID, RepositoryID: repository.ID, Initiator: c.Initiator,
		Installation: job.Installation,
		Job:          job.Job,
		Sequence:     job.Sequence + 1,
		Encoding:     repository.Encoding,
		Slot:         c.Slot,
		CatchUp:      c.CatchUp,
	}
	if c.Retries != "" {
		request.Attempt = job.LastRun.Attempt + 1
	}
	if job.BackupType != events.Full && job.Source.Kind.Incremental() && !c.Full && !job.chainIsFull() {
		if request.FullReason = cmp.Or(s.baseProblem(job, repository), c.stagger(job)); request.FullReason == "" {
			request.Base = s.Anchor(job.ID)
		}
	}
	if request.Base == nil {
		request.Anchor = s.Anchor(job.ID)
	}
	for _, other := range s.Repositories() {
		if job.uses(other.ID) && other.Host == job.Source.Host && other.Path != "" {
			request.RepositoryPaths = append(request.RepositoryPaths, other.Path)
		}
	}
	return emit(job.Source.Host, job.ID, request)
}

// answered reports whether another scheduler, or a pause, came first.
func (c RequestRun) answered(job Job, now time.Time) bool {
	return c.Initiator == events.ByScheduler && job.Paused ||
		!c.Slot.IsZero() && !c.Slot.After(schedule.LastOf(now, job.LastSlot)) ||
		c.Retries != "" && c.Retries != job.LastRun.ID
}

func (j Job) chainIsFull() bool { return j.FullEvery > 0 && j.Chain.Incrementals >= j.FullEvery }

// stagger says why a scheduled job's first chain ends early, if it does now.
// Each job cuts it by one run more than the job before.
func (c RequestRun) stagger(job Job) string {
	cut := int(uint64(job.Number-1) % (uint64(job.FullEvery) + 1))
	if c.Initiator != events.ByScheduler || job.Chain.Fulls != 1 || cut == 0 || job.Chain.Incrementals < job.FullEvery-cut {
		return ""
	}
	return "its first chain is short, so that jobs take their fulls on different nights"
}

// baseProblem says why the job's anchor, if it ever had one, cannot be built on.
func (s State) baseProblem(job Job, repository Repository) string {
	if job.Chain.Broken != "" || job.Chain.Anchor == "" {
		return job.Chain.Broken
	}
	point, _ := points.get(s, string(job.Chain.Anchor))
	switch replica, found := point.Replica(repository.ID); {
	case !found:
		return fmt.Sprintf("repository %s does not hold the last point", repository.Name)
	case replica.Problem() != "":
		return replica.Problem()
	case !reflect.DeepEqual(replica.Encoding, repository.Encoding):
		return "the repository's compression or key changed"
	}
	return ""
}
