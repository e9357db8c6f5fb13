package retention

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/synvault/synvault/pkg/events"
)

// member is a point with its links checked.
type member struct {
	Point
	// needs is the parent. If that is missing it is the point before, which
	// the parent may need when it comes back.
	needs *member
	// good is set if the point and its ancestors are all there and undamaged.
	good bool
	// reasons say why the point is kept for its own sake.
	reasons []string
	// joined leads to the member that stands for the whole chain.
	joined *member
}

// link returns the points as members of their chains, newest first, with the
// reasons to keep them that hold under any policy.
func link(points []Point, now time.Time) []*member {
	members := make([]*member, len(points))
	byID := make(map[events.TaskID]*member, len(points))
	for i, point := range points {
		members[i] = &member{Point: point, reasons: point.protections(now)}
		byID[point.ID] = members[i]
	}
	slices.SortFunc(members, func(a, b *member) int {
		return cmp.Or(cmp.Compare(a.Sequence, b.Sequence), a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID))
	})
	for i, m := range members {
		switch parent := byID[m.Parent]; {
		case m.Parent == "":
			m.good = !m.Damaged
		case parent != nil:
			m.needs, m.good = parent, parent.good && !m.Damaged
		case i > 0:
			m.needs = members[i-1]
		}
		if m.needs != nil && m.chain() != m.needs.chain() {
			m.chain().joined = m.needs.chain()
		}
	}
	slices.Reverse(members)
	return members
}

func (m *member) chain() *member {
	for m.joined != nil {
		m = m.joined
	}
	return m
}

func (m *member) keep(reason string) { m.reasons = append(m.reasons, reason) }

func newestGood(members []*member) *member {
	if i := slices.IndexFunc(members, func(m *member) bool { return m.good }); i >= 0 {
		return members[i]
	}
	return nil
}

// judge keeps every chain that has a member with a reason, and no other.
func judge(members []*member, otherwise string) []events.Verdict {
	keepers := map[*member]*member{}
	for _, m := range slices.Backward(members) {
		if len(m.reasons) > 0 {
			keepers[m.chain()] = m
		}
	}
	verdicts := make([]events.Verdict, len(members))
	for i, m := range members {
		keeper := keepers[m.chain()]
		verdicts[i] = events.Verdict{PointID: m.ID, CreatedAt: m.CreatedAt, Keep: keeper != nil, Reason: otherwise}
		if len(m.reasons) > 0 {
			verdicts[i].Reason = strings.Join(m.reasons, ", ")
		} else if keeper != nil {
			verdicts[i].Reason = "in the chain of " + keeper.ID.Short()
		}
	}
	return verdicts
}

// dependants returns the members that need target, directly or not, oldest first.
func dependants(members []*member, target *member) []*member {
	var found []*member
	needed := map[*member]bool{target: true}
	for _, m := range slices.Backward(members) {
		if m != target && needed[m.needs] {
			needed[m] = true
			found = append(found, m)
		}
	}
	return found
}
