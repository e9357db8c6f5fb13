package state

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/synvault/synvault/pkg/events"
)

func (s State) storePoint(p events.PointStored, now time.Time) {
	point, known := points.get(s, string(p.Point.ID))
	if !known {
		point = Point{Point: p.Point}
		jobPoints.put(s, point.jobKey(), point.ID)
		pointList.put(s, point.listKey(), point.ID)
	}
	replica := Replica{Replica: p.Replica}
	if p.Verified {
		replica.VerifiedAt = now
	}
	parent, _ := points.get(s, string(point.ChainParent))
	replica.inherit(point, parent)

	added, grown := 1, replica.Bytes
	if old := point.replica(replica.RepositoryID); old != nil {
		added, grown = 0, replica.Bytes-old.Bytes
		*old = replica
	} else {
		point.Replicas = append(point.Replicas, replica)
	}
	points.put(s, string(point.ID), point)
	leftovers.delete(s, leftoverKey(replica.RepositoryID, point.JobID, point.ID))
	s.account(replica.RepositoryID, grown, added, now)

	var hasDependants bool
	jobs.update(s, string(point.JobID), func(job *Job) {
		hasDependants = job.Unusable > 0
		job.Sequence, job.Bytes = max(job.Sequence, point.Sequence), job.Bytes+grown
		if !known {
			job.Points++
		}
	})
	if hasDependants || replica.Problem() != "" {
		s.refreshChains(point.JobID)
	}
}

// dropReplica takes a point out of a repository, and out of the catalog if that
// was its last.
func (s State) dropReplica(point Point, repository events.RepositoryID, now time.Time) {
	replica, found := point.Replica(repository)
	if !found {
		return
	}
	point.Replicas = slices.DeleteFunc(point.Replicas, func(r Replica) bool { return r.RepositoryID == repository })
	s.account(repository, -replica.Bytes, -1, now)
	jobs.update(s, string(point.JobID), func(job *Job) {
		job.Bytes -= replica.Bytes
		if replica.Problem() != "" {
			job.Unusable--
		}
		if len(point.Replicas) == 0 {
			job.Points--
		}
	})
	if len(point.Replicas) > 0 {
		points.put(s, string(point.ID), point)
		return
	}
	points.delete(s, string(point.ID))
	jobPoints.delete(s, point.jobKey())
	pointList.delete(s, point.listKey())
}

func (s State) checkPoint(finding events.Finding, now time.Time) {
	point, _ := points.get(s, string(finding.PointID))
	replica := point.replica(finding.RepositoryID)
	if replica == nil {
		return
	}
	before := *replica
	switch finding.Condition {
	case events.Present:
		replica.Absence = ""
	case events.Sound:
		replica.Absence, replica.Damage, replica.VerifiedAt = "", "", now
	case events.Damaged:
		replica.Absence, replica.Damage = "", finding.Problem
	case events.Unavailable:
		replica.Absence = finding.Problem
	}
	points.put(s, string(point.ID), point)
	if before.Damage != replica.Damage || before.Absence != replica.Absence {
		s.refreshChains(point.JobID)
	}
}

func (s State) lockChain(p events.ChainLocked) {
	for _, id := range p.Points {
		points.update(s, string(id), func(point *Point) {
			if replica := point.replica(p.RepositoryID); replica != nil && replica.LockedUntil.Before(p.Until) {
				replica.LockedUntil = p.Until
			}
		})
	}
	s.refreshChains(p.JobID)
}

// refreshChains passes what is known of each point down to its dependants.
func (s State) refreshChains(id events.JobID) {
	seen, unusable := map[events.TaskID]Point{}, 0
	for _, point := range s.JobPoints(id) {
		before := slices.Clone(point.Replicas)
		for i := range point.Replicas {
			point.Replicas[i].inherit(point, seen[point.ChainParent])
			if point.Replicas[i].Problem() != "" {
				unusable++
			}
		}
		if !reflect.DeepEqual(before, point.Replicas) {
			points.put(s, string(point.ID), point)
		}
		seen[point.ID] = point
	}
	jobs.update(s, string(id), func(job *Job) { job.Unusable = unusable })
}

func (r *Replica) inherit(point, parent Point) {
	r.InheritedDamage, r.InheritedAbsence, r.ImmutableUntil = "", "", r.LockedUntil
	if point.ChainParent == "" {
		return
	}
	base, found := parent.Replica(r.RepositoryID)
	if !found {
		base.Absence = fmt.Sprintf("its parent, point %s, is not in the repository", point.ChainParent.Short())
	}
	r.InheritedDamage = cmp.Or(base.Damage, base.InheritedDamage)
	r.InheritedAbsence = cmp.Or(base.Absence, base.InheritedAbsence)
	if base.ImmutableUntil.Before(r.ImmutableUntil) {
		r.ImmutableUntil = base.ImmutableUntil
	}
}
