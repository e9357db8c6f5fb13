package schedule

import (
	"time"
	_ "time/tzdata" // a job's zone must work on a host that has no zone files

	"github.com/synvault/synvault/pkg/events"
)

// Zone returns the time zone with an IANA name, or UTC for no name.
func Zone(name string) (*time.Location, error) {
	if name == "Local" || name == "localtime" {
		return nil, events.Errorf(events.CodeInvalidSchedule,
			"time zone %q differs from host to host: name one, such as Europe/Berlin or UTC", name)
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, events.Errorf(events.CodeInvalidSchedule,
			"unknown time zone %.64q: use an IANA name, such as Europe/Berlin or UTC", name)
	}
	return zone, nil
}

// wallClock returns what t's clock reads, held in UTC, where no day is short or long.
func wallClock(t time.Time) time.Time { return t.UTC().Add(offset(t)) }

// firstInstant returns when the zone's clock first reads wall or later.
func firstInstant(wall time.Time, zone *time.Location) time.Time {
	byOldOffset := wall.Add(-offset(wall.Add(-day).In(zone))).In(zone)
	if wallClock(byOldOffset).Equal(wall) {
		return byOldOffset
	}
	byNewOffset := wall.Add(-offset(byOldOffset)).In(zone)
	if wallClock(byNewOffset).Equal(wall) {
		return byNewOffset
	}
	endOfGap, _ := byOldOffset.ZoneBounds()
	return endOfGap
}

func offset(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}
