// Package retention decides which restore points stay. It only plans: data and
// a time go in, and verdicts come out, newest first.
//
// A chain is a full backup with its incrementals. It stays whole if any member
// is kept, and otherwise goes whole.
package retention

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/synvault/synvault/internal/schedule"
	"github.com/synvault/synvault/pkg/events"
)

const lockedUntil = "locked until "

// namedDependants bounds the length of a refusal.
const namedDependants = 10

// Point is what planning needs to know of one job's point in one repository.
type Point struct {
	ID, Parent events.TaskID
	// Sequence orders the points, whatever the clock did.
	Sequence               int64
	CreatedAt, LockedUntil time.Time
	Pinned, Damaged        bool
	// Protected is the caller's reason to keep the point and its chain, such
	// as "being restored".
	Protected string
}

func (p Point) protections(now time.Time) []string {
	var reasons []string
	if p.Protected != "" {
		reasons = append(reasons, p.Protected)
	}
	if p.Pinned {
		reasons = append(reasons, "pinned")
	}
	if p.LockedUntil.After(now) {
		reasons = append(reasons, lockedUntil+p.LockedUntil.UTC().Format(time.RFC3339))
	}
	return reasons
}

// Plan applies a policy, with periods as the zone's calendar has them.
func Plan(points []Point, policy events.Retention, zone *time.Location, now time.Time) []events.Verdict {
	members := link(points, now)
	switch newest := newestGood(members); {
	case Validate(policy) != nil:
		keepAll(members, "the retention policy is not valid")
	case newest == nil:
		keepAll(members, "the job has no good point")
	default:
		newest.keep("the newest good point")
		keepByRules(members, policy, zone, now)
	}
	return judge(members, "no rule keeps it or its chain")
}

func keepAll(members []*member, reason string) {
	for _, m := range members {
		m.keep(reason)
	}
}

func keepByRules(members []*member, policy events.Retention, zone *time.Location, now time.Time) {
	var dated, good []*member
	for _, m := range members {
		// Either its clock was wrong or ours is, and there is no telling which.
		if schedule.Future(m.CreatedAt, now) {
			m.keep("dated in the future")
			continue
		}
		dated = append(dated, m)
		if m.good {
			good = append(good, m)
		}
	}
	for _, rule := range rules(policy) {
		for m, reason := range rule.pick(good, zone) {
			m.keep(reason)
		}
		// A damaged point takes no good one's place. It may yet be repaired
		// or partly read, so it stays as long as it would have.
		for m, reason := range rule.pick(dated, zone) {
			if !m.good {
				m.keep(reason + " if repaired")
			}
		}
	}
}

// PlanExpiry lets every chain go that nothing protects.
func PlanExpiry(points []Point, now time.Time) []events.Verdict {
	return judge(link(points, now), "its job was deleted")
}

// PlanOne returns the verdict that deletes a single point, or says why it must stay.
func PlanOne(points []Point, id events.TaskID, now time.Time) ([]events.Verdict, error) {
	members := link(points, now)
	i := slices.IndexFunc(members, func(m *member) bool { return m.ID == id })
	if i < 0 {
		return nil, events.Errorf(events.CodePointNotFound, "point %s is not in the repository", id.Short())
	}
	target := members[i]
	switch needing := dependants(members, target); {
	case len(needing) > 0:
		return nil, events.Errorf(events.CodeInUse,
			"point %s is needed to restore %s: delete those first, newest first", id.Short(), names(needing))
	case len(target.reasons) > 0:
		return nil, events.Errorf(events.CodeInUse,
			"point %s cannot be deleted while it is %s", id.Short(), strings.Join(target.reasons, " and "))
	case target == newestGood(members):
		return nil, events.Errorf(events.CodeInUse,
			"point %s is the job's newest good point: take a full backup first, or delete the job and expire its points", id.Short())
	}
	return []events.Verdict{{PointID: id, CreatedAt: target.CreatedAt, Reason: "deleted on request"}}, nil
}

// HeldByLock counts the points whose only reason of their own to stay is a lock.
func HeldByLock(verdicts []events.Verdict) (count int) {
	for _, verdict := range verdicts {
		if strings.HasPrefix(verdict.Reason, lockedUntil) && !strings.Contains(verdict.Reason, ",") {
			count++
		}
	}
	return count
}

func names(members []*member) string {
	var short []string
	for _, m := range members[:min(namedDependants, len(members))] {
		short = append(short, m.ID.Short())
	}
	if rest := len(members) - len(short); rest > 0 {
		short = append(short, fmt.Sprintf("and %d more", rest))
	}
	return strings.Join(short, ", ")
}
