package state

import (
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
	repository, err := s.writableRepository(job.RepositoryID)
	if err != nil {
		return nil, err
	}

	request := events.RunRequested{
		Request:      events.Request{ID: c.ID, JobID: job.ID, RepositoryID: repository.ID, Initiator: c.Initiator},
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
	if job.BackupType != events.Full && job.Source.Kind.Incremental() && !c.Full && !c.chainIsLongEnough(job) {
		if request.FullReason = s.baseProblem(job, repository); request.FullReason == "" {
			request.Base = s.Anchor(job.ID)
		}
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

// chainIsLongEnough reports whether a new full is due. On a schedule, the first
// chains of jobs differ in length, so that jobs which were created together do
// not take all their later fulls on the same night.
func (c RequestRun) chainIsLongEnough(job Job) bool {
	limit := job.FullEvery
	if limit > 0 && c.Initiator == events.ByScheduler && job.Chain.Fulls == 1 {
		limit -= int((job.Number - 1) % int64(limit))
	}
	return limit > 0 && job.Chain.Incrementals >= limit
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
