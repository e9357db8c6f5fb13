package state

import (
	"slices"
	"time"

	"github.com/synvault/synvault/internal/retention"
	"github.com/synvault/synvault/pkg/events"
)

// RequestCopy asks for whatever brings a job's two repositories in step: the
// points that its second lacks, or else the repair of its first.
type RequestCopy struct {
	ID        events.TaskID
	JobID     events.JobID
	Initiator events.Initiator
}

func (c RequestCopy) decide(s State, now time.Time) (*events.Event, error) {
	job, err := s.Job(c.JobID)
	if err != nil {
		return nil, err
	}
	request, due := s.CopyDue(job, now)
	request.ID, request.Initiator = c.ID, c.Initiator
	if !due || s.underWay(events.TaskCopy, request.Request) {
		return done()
	}
	return emit(events.AnyHost, job.ID, request)
}

// CopyDue returns the copy that a job needs next, if any.
func (s State) CopyDue(job Job, now time.Time) (events.CopyRequested, bool) {
	if job.Copy == nil || !s.Owns(job) {
		return events.CopyRequested{}, false
	}
	from, to, wanted := job.RepositoryID, job.Copy.RepositoryID, s.uncopied(job, now)
	if _, err := s.writableRepository(to); err != nil || len(wanted) == 0 {
		from, to, wanted = to, from, s.repairable(job, now)
	}
	if _, err := s.writableRepository(to); err != nil {
		return events.CopyRequested{}, false
	}
	request := events.Request{JobID: job.ID, RepositoryID: to}
	return events.CopyRequested{Request: request, From: from, Points: wanted}, len(wanted) > 0
}

// Copiers returns the jobs that keep one of their two copies in a repository,
// each with its active copy task, if it has one.
func (s State) Copiers(repository events.RepositoryID) map[events.JobID]events.TaskID {
	copiers := map[events.JobID]events.TaskID{}
	for _, job := range s.Jobs() {
		if job.Copy != nil && job.uses(repository) {
			copiers[job.ID] = ""
		}
	}
	for _, task := range s.OpenTasks() {
		if _, found := copiers[task.JobID]; found && task.Noun == events.TaskCopy && task.State.Active() {
			copiers[task.JobID] = task.ID
		}
	}
	return copiers
}

// replaceable reports whether a replica's own files are at fault, and no lock
// keeps them from being written again.
func (r Replica) replaceable(now time.Time) bool {
	return r.Damage+r.Absence != "" && !r.LockedUntil.After(now)
}

// repairable lists the points that are damaged or missing in the job's repository and
// sound in its copy. A copy that would take a key to read is of no use to a
// repository whose points take none.
func (s State) repairable(job Job, now time.Time) []events.TaskID {
	if job.Unusable == 0 {
		return nil
	}
	var ids []events.TaskID
	for _, point := range s.JobPoints(job.ID) {
		first, _ := point.Replica(job.RepositoryID)
		second, copied := point.Replica(job.Copy.RepositoryID)
		if first.replaceable(now) && copied && second.Damage == "" && second.Absence == "" &&
			first.Encoding.Encrypted() == second.Encoding.Encrypted() {
			ids = append(ids, point.ID)
		}
	}
	return ids
}

// uncopied lists the points that the copy's own retention would keep and that
// it lacks or holds damaged, parents first.
func (s State) uncopied(job Job, now time.Time) []events.TaskID {
	if job.Copy == nil || job.Deleted {
		return nil
	}
	var candidates []retention.Point
	lacking := map[events.TaskID]bool{}
	for _, point := range s.JobPoints(job.ID) {
		first, stored := point.Replica(job.RepositoryID)
		second, copied := point.Replica(job.Copy.RepositoryID)
		lacking[point.ID] = stored && first.Problem() == "" && (!copied || second.replaceable(now))
		switch {
		case lacking[point.ID]:
			candidates = append(candidates, s.candidate(point.Point, job.RepositoryID, true, now))
			candidates[len(candidates)-1].LockedUntil = time.Time{}
		case copied:
			candidates = append(candidates, s.candidate(point.Point, job.Copy.RepositoryID, true, now))
		}
	}
	verdicts, _ := applyPolicy(job, job.Copy.Retention, candidates, now) // a prune reports a bad policy
	var ids []events.TaskID
	for _, verdict := range slices.Backward(verdicts) {
		if verdict.Keep && lacking[verdict.PointID] {
			ids = append(ids, verdict.PointID)
		}
	}
	return ids
}

// endCopy marks what an unfinished copy may have left behind.
func (s State) endCopy(task Task) {
	request, _ := s.Request(task.ID).(events.CopyRequested)
	for _, id := range request.Points {
		point, _ := points.get(s, string(id))
		if _, stored := point.Replica(task.RepositoryID); !stored && !task.StartedAt.IsZero() {
			s.leave(Leftover{RepositoryID: task.RepositoryID, JobID: task.JobID, RunID: id})
		}
	}
}
