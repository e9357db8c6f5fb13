package app

import (
	"time"

	"github.com/synvault/synvault/internal/schedule"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// stripDays is how far back a job's strip of runs goes.
const stripDays = 30

// Tally counts runs by how they stand. An interrupted one has failed.
type Tally struct{ Completed, Failed, Cancelled, Active int }

// Total counts them all.
func (t Tally) Total() int { return t.Completed + t.Failed + t.Cancelled + t.Active }

func (t *Tally) count(run events.TaskState) {
	switch {
	case run.Active():
		t.Active++
	case run == events.Completed:
		t.Completed++
	case run == events.Cancelled:
		t.Cancelled++
	default:
		t.Failed++
	}
}

// Day is a job's runs on one day of the job's own time zone.
type Day struct {
	Date time.Time
	Tally
	// Last is the day's last run.
	Last events.TaskID
}

// runDays returns a job's last days, ending with today.
func runDays(s state.State, job state.Job, now time.Time) []Day {
	zone, err := schedule.Zone(job.Schedule.Timezone)
	if err != nil {
		zone = time.UTC // the job's health says what is wrong
	}
	// Dates are held in UTC, where every day is as long as the next.
	date := func(t time.Time) time.Time {
		year, month, day := t.In(zone).Date()
		return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	}
	days, first := make([]Day, stripDays), date(now).AddDate(0, 0, 1-stripDays)
	for i := range days {
		days[i].Date = first.AddDate(0, 0, i)
	}
	for _, run := range s.Runs(job.ID, "") {
		i := int(date(run.RequestedAt).Sub(first) / (24 * time.Hour))
		if i < 0 {
			break
		}
		day := &days[min(i, stripDays-1)] // the clock may have been ahead
		if day.count(run.State); day.Last == "" {
			day.Last = run.ID
		}
	}
	return days
}
