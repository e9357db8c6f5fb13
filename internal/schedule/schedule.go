// Package schedule turns a cron expression and a time zone into instants.
//
// An expression names wall-clock times. A slot is the first instant at which
// the zone's clock reads that time or later. So a time in a daylight-saving
// gap runs just after the gap, and a repeated hour runs once.
package schedule

import (
	"sort"
	"time"

	"github.com/adhocore/gronx"

	"github.com/synvault/synvault/pkg/events"
)

const (
	day = 24 * time.Hour
	// horizonDays exceeds the longest wait for any date: 29 February falls on
	// a given weekday at least every 40 years.
	horizonDays = 41 * 366
)

// Schedule is a parsed expression in its zone.
type Schedule struct {
	expr string
	zone *time.Location
	// dates is the expression as gronx's segments, with any time of day.
	dates []string
	// times are the times of day, ascending.
	times []time.Duration
}

// Next returns the first slot that is later than after.
func (s Schedule) Next(after time.Time) (time.Time, error) {
	date := wallClock(after.In(s.zone)).Truncate(day)
	for range horizonDays {
		if s.runsOn(date) {
			if i := s.slotsUntil(date, after); i < len(s.times) {
				return s.slot(date, i), nil
			}
		}
		date = date.Add(day)
	}
	return time.Time{}, events.Errorf(events.CodeInvalidSchedule,
		"schedule %q never runs: no date has that day and month", s.expr)
}

// Latest returns the last slot that is later than after and no later than
// now, if there is one.
func (s Schedule) Latest(after, now time.Time) (time.Time, bool) {
	// Tomorrow may have begun already, if the clocks then went back.
	date := wallClock(now.In(s.zone)).Truncate(day).Add(day)
	for range horizonDays {
		if s.runsOn(date) {
			if n := s.slotsUntil(date, now); n > 0 {
				if slot := s.slot(date, n-1); slot.After(after) {
					return slot, true
				}
				break
			}
		}
		date = date.Add(-day)
	}
	return time.Time{}, false
}

// Upcoming returns the first count slots that are later than after.
func (s Schedule) Upcoming(after time.Time, count int) ([]time.Time, error) {
	slots := make([]time.Time, 0, count)
	for range count {
		next, err := s.Next(after)
		if err != nil {
			return nil, err
		}
		slots, after = append(slots, next), next
	}
	return slots, nil
}

func (s Schedule) runsOn(date time.Time) bool {
	cron := gronx.New()
	cron.C.SetRef(date)
	due, err := cron.SegmentsDue(s.dates)
	return due && err == nil
}

// slotsUntil counts the date's slots that are no later than t.
func (s Schedule) slotsUntil(date, t time.Time) int {
	return sort.Search(len(s.times), func(i int) bool { return s.slot(date, i).After(t) })
}

func (s Schedule) slot(date time.Time, i int) time.Time {
	return firstInstant(date.Add(s.times[i]), s.zone)
}
