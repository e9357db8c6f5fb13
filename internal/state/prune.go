package state

import (
	"fmt"
	"slices"
	"time"

	"github.com/synvault/synvault/internal/retention"
	"github.com/synvault/synvault/internal/schedule"
	"github.com/synvault/synvault/pkg/events"
)

// freshFor is how long the prune after a run spares a point, so that a backup
// taken before a risky change is not replaced by the next one.
const freshFor = 24 * time.Hour

// SwitchPruning pauses or resumes all pruning.
type SwitchPruning events.PruningSwitched

func (c SwitchPruning) decide(s State, _ time.Time) (*events.Event, error) {
	if s.Installation().PruningPaused == c.Paused {
		return done()
	}
	return emit(events.AnyHost, events.Installation, events.PruningSwitched(c))
}

// RequestPrune asks for points of a job to be deleted from one repository.
// After a run it is dropped if the catalog shows nothing to delete.
type RequestPrune events.PruneRequested

func (c RequestPrune) decide(s State, now time.Time) (*events.Event, error) {
	request := events.PruneRequested(c)
	if err := s.mayPrune(request); err != nil {
		if c.AfterRun {
			return done()
		}
		return nil, err
	}
	verdicts, err := s.PlanPrune(request, s.ListedPoints(c.JobID, c.RepositoryID), now)
	if err != nil {
		return nil, err
	}
	if c.AfterRun && len(Doomed(verdicts)) == 0 {
		return done()
	}
	return emit(events.AnyHost, c.JobID, request)
}

func (s State) mayPrune(request events.PruneRequested) error {
	job, err := s.Job(request.JobID)
	switch {
	case err != nil:
		return err
	case request.Expire && s.Owns(job):
		return events.Errorf(events.CodeInUse, "job %s still exists; delete it before expiring its points", job.Name)
	case request.DryRun:
		_, err = s.Repository(request.RepositoryID)
		return err
	case s.Installation().PruningPaused:
		return events.Errorf(events.CodeInUse, "all pruning is paused; `synvault prune --resume` allows it again")
	}
	if _, err := s.writableRepository(request.RepositoryID); err != nil {
		return err
	}
	return s.checkOwner(job)
}

// ListedPoints returns a job's points that the catalog has in a repository.
func (s State) ListedPoints(job events.JobID, repository events.RepositoryID) []events.Point {
	var listed []events.Point
	for _, point := range s.JobPoints(job) {
		if _, stored := point.Replica(repository); stored {
			listed = append(listed, point.Point)
		}
	}
	return listed
}

// PlanPrune judges the points that a repository holds, newest first.
func (s State) PlanPrune(request events.PruneRequested, held []events.Point, now time.Time) ([]events.Verdict, error) {
	job := s.mustJob(request.JobID)
	protected := s.protected(job, request.RepositoryID, now)
	candidates := make([]retention.Point, len(held))
	for i, point := range held {
		candidates[i] = s.candidate(point, request.RepositoryID, request.AfterRun, now)
		if reason, found := protected[point.ID]; found {
			candidates[i].Protected = reason
		}
	}
	switch {
	case request.Point != "":
		return retention.PlanOne(candidates, request.Point, now)
	case request.Expire:
		return retention.PlanExpiry(candidates, now), nil
	}
	policy := job.Retention
	if job.Copy != nil && job.Copy.RepositoryID == request.RepositoryID {
		policy = job.Copy.Retention
	}
	return applyPolicy(job, policy, candidates, now)
}

func applyPolicy(job Job, policy events.Retention, candidates []retention.Point, now time.Time) ([]events.Verdict, error) {
	zone, err := schedule.Zone(job.Schedule.Timezone)
	if err == nil {
		err = retention.Validate(policy)
	}
	if err != nil {
		return nil, fmt.Errorf("job %s: %w", job.Name, err)
	}
	return retention.Plan(candidates, policy, zone, now), nil
}

func (s State) candidate(held events.Point, repository events.RepositoryID, spareFresh bool, now time.Time) retention.Point {
	point, _ := points.get(s, string(held.ID))
	replica, listed := point.Replica(repository)
	candidate := retention.Point{
		ID: held.ID, Parent: held.ChainParent, Sequence: held.Sequence, CreatedAt: held.CreatedAt,
		Pinned: point.Pinned, Damaged: replica.Problem() != "", LockedUntil: replica.LockedUntil,
	}
	switch {
	case !listed:
		// Until it is listed it must not stand in for a point that is.
		candidate.Protected, candidate.Damaged = "not in the catalog yet", true
	case spareFresh && now.Sub(held.CreatedAt) < freshFor:
		candidate.Protected = "less than a day old"
	}
	return candidate
}

// protected says which points something other than retention needs, and why.
func (s State) protected(job Job, repository events.RepositoryID, now time.Time) map[events.TaskID]string {
	reasons := map[events.TaskID]string{}
	protect := func(reason string, ids ...events.TaskID) {
		for _, id := range ids {
			reasons[id] = reason
		}
	}
	if job.RepositoryID == repository {
		protect("waiting to be copied", s.uncopied(job, now)...)
		protect("the job's anchor", job.Chain.Anchor)
	}
	for _, task := range s.OpenTasks() {
		if task.JobID != job.ID || !task.State.Active() {
			continue
		}
		switch request := s.Request(task.ID).(type) {
		case events.RunRequested:
			protect("the base of a running backup", task.Run.Parent)
		case events.RestoreRequested:
			protect("being restored", request.Point.ID)
		case events.VerifyRequested:
			for _, point := range s.ToVerify(request) {
				protect("being verified", point.ID)
			}
		case events.CopyRequested:
			for _, id := range request.Points {
				point, _ := points.get(s, string(id))
				protect("being copied", id, point.ChainParent)
			}
		}
	}
	return reasons
}

// DoomedByEdit counts the points that a job's settings keep in its repository
// and that the edited settings would let go.
func (s State) DoomedByEdit(job Job, edited events.Job, now time.Time) int {
	var candidates []retention.Point
	for _, point := range s.ListedPoints(job.ID, job.RepositoryID) {
		candidates = append(candidates, s.candidate(point, job.RepositoryID, false, now))
	}
	before, _ := applyPolicy(job, job.Retention, candidates, now) // a prune reports a bad policy
	after, _ := applyPolicy(Job{Job: edited}, edited.Retention, candidates, now)
	already := Doomed(before)
	return len(slices.DeleteFunc(Doomed(after), func(id events.TaskID) bool { return slices.Contains(already, id) }))
}

// Doomed returns the points that the verdicts delete, in their order.
func Doomed(verdicts []events.Verdict) []events.TaskID {
	var doomed []events.TaskID
	for _, verdict := range verdicts {
		if !verdict.Keep {
			doomed = append(doomed, verdict.PointID)
		}
	}
	return doomed
}

// decidePrune lets a mover's plan stand only if the catalog, as it is now,
// agrees with each deletion: a pin or a restore may have come since.
func (s State) decidePrune(task Task, p events.PrunePlanned, now time.Time) (*events.Event, error) {
	request, isPrune := s.Request(task.ID).(events.PruneRequested)
	if !isPrune || request.DryRun {
		return task.wrongState(p)
	}
	if err := s.mayPrune(request); err != nil {
		return nil, err
	}
	verdicts, err := s.PlanPrune(request, s.ListedPoints(task.JobID, task.RepositoryID), now)
	if err != nil {
		return nil, err
	}
	agreed := Doomed(verdicts)
	if slices.ContainsFunc(p.Points, func(id events.TaskID) bool { return !slices.Contains(agreed, id) }) {
		return refuse(events.CodeInUse, "the points changed while the prune was being planned; nothing was deleted")
	}
	return task.emit(p)
}

func (s State) withdraw(task Task, doomed []events.TaskID, now time.Time) {
	for _, id := range doomed {
		point, _ := points.get(s, string(id))
		s.dropReplica(point, task.RepositoryID, now)
		s.leave(Leftover{RepositoryID: task.RepositoryID, JobID: task.JobID, RunID: id, Pruned: true, Sequence: point.Sequence})
	}
	s.refreshChains(task.JobID)
}
