package state

import (
	"time"

	"github.com/synvault/synvault/pkg/events"
)

// StorePoint lists a replica that a mover has copied or found.
type StorePoint events.PointStored

func (c StorePoint) decide(s State, _ time.Time) (*events.Event, error) {
	if _, err := s.Job(c.Point.JobID); err != nil {
		return nil, err
	}
	if _, err := s.Repository(c.Replica.RepositoryID); err != nil {
		return nil, err
	}
	known, found := points.get(s, string(c.Point.ID))
	if found && known.JobID != c.Point.JobID {
		return refuse(events.CodeInvalid, "point %s is already listed under another job", c.Point.ID)
	}
	// A mere find adds nothing to a listed replica, does not bring back what is
	// being deleted, and leaves a run's commit to the run.
	_, listed := known.Replica(c.Replica.RepositoryID)
	leftover, _ := leftovers.get(s, leftoverKey(c.Replica.RepositoryID, c.Point.JobID, c.Point.ID))
	run, _ := tasks.get(s, string(c.Point.ID))
	if !c.Verified && (listed || leftover.Pruned || run.State.Active()) {
		return done()
	}
	return emit(events.AnyHost, c.Point.JobID, events.PointStored(c))
}

// CheckPoint records what a mover found, if that is news.
type CheckPoint events.Finding

func (c CheckPoint) decide(s State, _ time.Time) (*events.Event, error) {
	point, _ := points.get(s, string(c.PointID))
	replica, listed := point.Replica(c.RepositoryID)
	if !listed ||
		c.Condition == events.Present && replica.Absence == "" ||
		c.Condition == events.Unavailable && replica.Absence != "" ||
		c.Condition == events.Damaged && replica.Damage == c.Problem {
		return done()
	}
	return emit(events.AnyHost, point.JobID, events.PointChecked{Finding: events.Finding(c)})
}

// LockChain records that a mover has extended the retention of points.
type LockChain events.ChainLocked

func (c LockChain) decide(State, time.Time) (*events.Event, error) {
	return emit(events.AnyHost, c.JobID, events.ChainLocked(c))
}

// PinPoint keeps a point from being deleted, or lets it go.
type PinPoint events.PointPinned

func (c PinPoint) decide(s State, _ time.Time) (*events.Event, error) {
	point, err := s.Point(c.PointID)
	if err != nil || point.Pinned == c.Pinned {
		return nil, err
	}
	return emit(events.AnyHost, point.JobID, events.PointPinned(c))
}

// RequestVerify asks for points of a job to be read back from one repository.
type RequestVerify events.VerifyRequested

func (c RequestVerify) decide(s State, _ time.Time) (*events.Event, error) {
	if _, err := s.Job(c.JobID); err != nil {
		return nil, err
	}
	if _, err := s.Repository(c.RepositoryID); err != nil {
		return nil, err
	}
	if c.Initiator == events.ByScheduler && s.underWay(events.TaskVerify, c.Request) {
		return done()
	}
	return emit(events.AnyHost, c.JobID, events.VerifyRequested(c))
}

// ToVerify returns the points that a verification covers, parents first.
func (s State) ToVerify(request events.VerifyRequested) []Point {
	wanted := map[events.TaskID]bool{}
	for _, id := range request.Points {
		for _, point := range s.ChainOf(id) {
			wanted[point.ID] = true
		}
	}
	var covered []Point
	for _, point := range s.JobPoints(request.JobID) {
		replica, stored := point.Replica(request.RepositoryID)
		fresh := !request.SkipSince.IsZero() && !replica.VerifiedAt.Before(request.SkipSince)
		if stored && !fresh && (len(request.Points) == 0 || wanted[point.ID]) {
			covered = append(covered, point)
		}
	}
	return covered
}
