package agenda_test

import (
	"slices"
	"time"

	"github.com/synvault/synvault/pkg/events"
)

// made is a point as the simulation remembers it, apart from the state.
type made struct {
	id              events.TaskID
	parent          *made
	at              time.Time
	pinned, damaged bool
}

func (p *made) good() bool { return p == nil || !p.damaged && p.parent.good() }

func (p *made) full() *made {
	if p.parent == nil {
		return p
	}
	return p.parent.full()
}

// naivelyKept is the manual's account of the prune after a run, written out
// point by point with none of the product's code. Points are in the order made.
func naivelyKept(points []*made, policy events.Retention, zone *time.Location, now time.Time) []*made {
	// Each point's day, Monday, month and year, as numbers.
	periods := map[*made][4]int{}
	var dated, good []*made
	for _, p := range points {
		year, month, date := p.at.In(zone).Date()
		midnight := time.Date(year, month, date, 0, 0, 0, 0, time.UTC)
		days := int(midnight.Unix() / 86400)
		periods[p] = [4]int{days, days - (int(midnight.Weekday())+6)%7, year*12 + int(month), year}
		if p.at.Sub(now) <= time.Hour {
			if dated = append(dated, p); p.good() {
				good = append(good, p)
			}
		}
	}
	chosen := func(p *made, among []*made) bool {
		for rule, count := range []int{policy.Daily, policy.Weekly, policy.Monthly, policy.Yearly} {
			var later []int
			var last *made
			for _, other := range among {
				if period := periods[other][rule]; period == periods[p][rule] {
					last = other
				} else if period > periods[p][rule] && !slices.Contains(later, period) {
					later = append(later, period)
				}
			}
			if last == p && len(later) < count {
				return true
			}
		}
		return false
	}

	chains := map[*made]bool{points[len(points)-1].full(): true}
	for _, p := range points {
		if !chains[p.full()] && (p.pinned || now.Sub(p.at) < day || chosen(p, good) || !p.good() && chosen(p, dated)) {
			chains[p.full()] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(points), func(p *made) bool { return !chains[p.full()] })
}
