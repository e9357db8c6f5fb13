package state

import (
	"slices"
	"time"

	"github.com/synvault/synvault/pkg/events"
)

const (
	plans table[events.Plan] = "plan/"
	// links repeats the plans in rows that are small enough to read for each segment.
	links table[events.Link] = "link/"
)

func linkKey(restore events.TaskID, stream, index int) string {
	return string(restore) + "/" + ordinal(stream) + ordinal(index)
}

func (s State) savePlan(restore events.TaskID, plan events.Plan) {
	plans.put(s, string(restore), plan)
	for stream, chain := range plan.Chains {
		for index, link := range chain {
			links.put(s, linkKey(restore, stream, index), link)
		}
	}
}

// Link returns one link of an open restore's plan.
func (s State) Link(restore events.TaskID, stream, index int) (events.Link, bool) {
	return links.get(s, linkKey(restore, stream, index))
}

// Plan returns the plan of an open restore that is prepared.
func (s State) Plan(restore events.TaskID) events.Plan {
	plan, _ := plans.get(s, string(restore))
	return plan
}

// RequestRestore asks a host to restore or drill a point. Of the point only the
// id is read. With no repository it takes the best copy.
type RequestRestore struct {
	events.RestoreRequested
	Host events.Host
}

func (c RequestRestore) decide(s State, _ time.Time) (*events.Event, error) {
	point, err := s.Point(c.Point.ID)
	if err != nil {
		return nil, err
	}
	if !events.IsToken(c.Host) {
		return refuse(events.CodeInvalid, "%q is not a host name", c.Host)
	}
	if err := s.checkTakesWork(c.Host); err != nil && !c.Destination.Download {
		return nil, err
	}
	replica, found := point.Replica(c.RepositoryID)
	if c.RepositoryID == "" {
		replica = s.BestReplica(point, len(c.SealedIdentity) > 0)
	} else if !found {
		return refuse(events.CodePointNotFound, "point %s is not in that repository", point.ID.Short())
	}
	if replica.Encoding.Encrypted() && len(c.SealedIdentity) == 0 {
		return refuse(events.CodeKeyRequired, "point %s is encrypted; give its key with --identity KEYFILE", point.ID.Short())
	}
	c.Point, c.JobID, c.RepositoryID = point.Point, point.JobID, replica.RepositoryID
	if c.Initiator == events.ByScheduler && s.underWay(c.Noun(), c.Request) {
		return done()
	}
	return emit(c.Host, point.JobID, c.RestoreRequested)
}

// BestReplica returns the first replica that is expected to restore or, failing
// that, the first: what was wrong with it may have been put right.
func (s State) BestReplica(point Point, haveKey bool) Replica {
	if usable := s.UsableReplicas(point, haveKey); len(usable) > 0 {
		return usable[0]
	}
	return point.Replicas[0]
}

// UsableReplicas returns the replicas that are expected to restore.
func (s State) UsableReplicas(point Point, haveKey bool) []Replica {
	return slices.DeleteFunc(slices.Clone(point.Replicas), func(replica Replica) bool {
		repository, _ := repositories.get(s, string(replica.RepositoryID))
		return replica.Problem() != "" || repository.Problem != "" || replica.Encoding.Encrypted() && !haveKey
	})
}

// RetryRestore follows a restore that failed through its repository's fault
// with one from another copy, if there is one. A download's client asks itself.
type RetryRestore struct {
	Failed, ID events.TaskID
}

func (c RetryRestore) decide(s State, now time.Time) (*events.Event, error) {
	failed, _ := tasks.get(s, string(c.Failed))
	request, open := s.Request(c.Failed).(events.RestoreRequested)
	if !open || failed.RetriedAs != "" || request.Retries != "" || request.Destination.Download || !RepositoryAtFault(failed.Error) {
		return done()
	}
	point, _ := points.get(s, string(failed.PointID))
	for _, replica := range s.UsableReplicas(point, len(request.SealedIdentity) > 0) {
		if replica.RepositoryID != failed.RepositoryID {
			request.ID, request.RepositoryID, request.Retries = c.ID, replica.RepositoryID, failed.ID
			return RequestRestore{RestoreRequested: request, Host: failed.OnHost.Host}.decide(s, now)
		}
	}
	return done()
}

// RepositoryAtFault reports whether another copy might get past a failure.
func RepositoryAtFault(failure *events.Error) bool {
	return failure != nil && slices.Contains(
		[]events.Code{events.CodeDamaged, events.CodeRepositoryUnavailable, events.CodeStalled}, failure.Code)
}

// withinPlan reports whether a host's findings are only of damage that it can
// have seen.
func (s State) withinPlan(task Task, findings []events.Finding) bool {
	read := slices.Concat(s.Plan(task.ID).Chains...)
	return !slices.ContainsFunc(findings, func(finding events.Finding) bool {
		return finding.Condition != events.Damaged || finding.RepositoryID != task.RepositoryID ||
			!slices.ContainsFunc(read, func(link events.Link) bool { return link.RunID == finding.PointID })
	})
}

func (s State) endRestore(task Task) {
	for _, finding := range task.Findings {
		s.checkPoint(finding, task.FinishedAt)
	}
	if task.Noun == events.TaskDrill && task.State == events.Completed {
		points.update(s, string(task.PointID), func(point *Point) {
			point.DrilledAt, point.DrillMillis = task.FinishedAt, task.FinishedAt.Sub(task.StartedAt).Milliseconds()
		})
	}
}
