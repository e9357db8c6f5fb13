package state

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/synvault/synvault/pkg/events"
)

// Point is a restore point and what is known of each copy of it.
type Point struct {
	events.Point
	Pinned bool `json:",omitempty"`
	// Replicas are in the order that they were stored. There is at least one.
	Replicas    []Replica
	DrilledAt   time.Time `json:",omitzero"`
	DrillMillis int64     `json:",omitempty"`
}

// Replica is a point in one repository.
type Replica struct {
	events.Replica
	VerifiedAt time.Time `json:",omitzero"`
	// Damage and Absence describe the point's own files.
	Damage  string `json:",omitempty"`
	Absence string `json:",omitempty"`

	// InheritedDamage and InheritedAbsence describe those that it builds on.
	InheritedDamage  string `json:",omitempty"`
	InheritedAbsence string `json:",omitempty"`
	// ImmutableUntil is the earliest LockedUntil in the point's chain.
	ImmutableUntil time.Time `json:",omitzero"`
}

// Problem says why the replica would not restore, if anything is known to.
func (r Replica) Problem() string {
	return cmp.Or(r.Damage, r.InheritedDamage, r.Absence, r.InheritedAbsence)
}

// Damaged reports whether the replica or its chain failed a check.
func (r Replica) Damaged() bool { return r.Damage != "" || r.InheritedDamage != "" }

// Replica returns the point's replica in a repository.
func (p Point) Replica(id events.RepositoryID) (Replica, bool) {
	if replica := p.replica(id); replica != nil {
		return *replica, true
	}
	return Replica{}, false
}

func (p Point) replica(id events.RepositoryID) *Replica {
	if i := slices.IndexFunc(p.Replicas, func(r Replica) bool { return r.RepositoryID == id }); i >= 0 {
		return &p.Replicas[i]
	}
	return nil
}

const (
	points    table[Point]         = "point/"
	jobPoints table[events.TaskID] = "job-point/"
	pointList table[events.TaskID] = "point-list/"
)

func (p Point) jobKey() string {
	return string(p.JobID) + "/" + ordinal(p.Sequence) + "/" + string(p.ID)
}

func (p Point) listKey() string {
	return ordinal(max(0, p.CreatedAt.UnixMicro())) + "/" + string(p.ID)
}

// Point returns the point with the given id.
func (s State) Point(id events.TaskID) (Point, error) {
	point, found := points.get(s, string(id))
	if !found {
		return Point{}, errNoPoint(string(id))
	}
	return point, nil
}

func errNoPoint(ref string) error {
	return events.Errorf(events.CodePointNotFound, "no restore point or job matches %q; `synvault points` lists them", ref)
}

// Points yields the points of a job in its order or, with no job, all by time.
func (s State) Points(job events.JobID, order Order, after Cursor) iter.Seq2[Cursor, Point] {
	if job == "" {
		return lookUp(s, points, pointList.page(s, "", order, after))
	}
	return lookUp(s, points, jobPoints.page(s, string(job)+"/", order, after))
}

// JobPoints returns a job's points, oldest first.
func (s State) JobPoints(job events.JobID) []Point { return collect(s.Points(job, OldestFirst, "")) }

// RepositoriesOf lists the repositories that hold points of a job.
func (s State) RepositoriesOf(job events.JobID) []events.RepositoryID {
	var ids []events.RepositoryID
	for _, point := range s.Points(job, NewestFirst, "") {
		for _, replica := range point.Replicas {
			if !slices.Contains(ids, replica.RepositoryID) {
				ids = append(ids, replica.RepositoryID)
			}
		}
	}
	return ids
}

// FindPoint returns the point that ref means: an id, the start of only one id,
// or a job for its newest point. A time, if given, passes over later points.
func (s State) FindPoint(ref string, before time.Time) (Point, error) {
	named, err := s.FindJobs(ref)
	if err != nil {
		if !before.IsZero() {
			return Point{}, err
		}
		return s.pointWithPrefix(ref)
	}
	for _, job := range named {
		for _, point := range s.Points(job.ID, NewestFirst, "") {
			if before.IsZero() || !point.CreatedAt.After(before) {
				return point, nil
			}
		}
	}
	if before.IsZero() {
		return Point{}, events.Errorf(events.CodePointNotFound, "job %s has no restore point yet", ref)
	}
	return Point{}, events.Errorf(events.CodePointNotFound, "job %s has no restore point from before %s", ref, before.Format(time.RFC3339))
}

func (s State) pointWithPrefix(prefix string) (Point, error) {
	var match Point
	for _, point := range points.page(s, prefix, OldestFirst, "") {
		if match.ID != "" {
			return Point{}, events.Errorf(events.CodeInvalid, "%q starts the ids of several points, such as %s and %s", prefix, match.ID, point.ID)
		}
		match = point
	}
	if match.ID == "" || prefix == "" {
		return Point{}, errNoPoint(prefix)
	}
	return match, nil
}

// ChainOf returns a point and those that it builds on, newest first.
func (s State) ChainOf(id events.TaskID) []Point {
	var chain []Point
	for point, found := points.get(s, string(id)); found; point, found = points.get(s, string(point.ChainParent)) {
		if len(chain) > 0 && point.Sequence >= chain[len(chain)-1].Sequence {
			break // only a forged manifest makes a loop
		}
		chain = append(chain, point)
	}
	return chain
}
