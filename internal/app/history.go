package app

import (
	"context"
	"slices"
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

// Usage is how much was stored at the end of a day in UTC.
type Usage struct {
	Day   time.Time `json:"day"`
	Bytes int64     `json:"bytes"`
}

// UsageQuery is the input of [App.ListUsage].
type UsageQuery struct {
	Repository string `query:"repository" doc:"A repository's name or id; all of them together if left out"`
	Days       int    `query:"days" default:"30" minimum:"1" maximum:"3660"`
}

// ListUsage lists how much was stored on each of the last days, ending with today.
func (a *App) ListUsage(_ context.Context, query UsageQuery) ([]Usage, error) {
	return a.Log.Query(func(s state.State) ([]Usage, error) { return usage(s, query, time.Now()) })
}

func usage(s state.State, query UsageQuery, now time.Time) ([]Usage, error) {
	repositories := s.Repositories()
	if query.Repository != "" {
		one, err := s.FindRepository(query.Repository)
		if err != nil {
			return nil, err
		}
		repositories = []state.Repository{one}
	}
	days := make([]Usage, query.Days)
	for i := range days {
		days[i].Day = now.UTC().Truncate(24*time.Hour).AddDate(0, 0, i+1-len(days))
	}
	for _, repository := range repositories {
		changes := s.Usage(repository.ID)
		for i, day := range days {
			// A day without a change has the size of the last one that had.
			later, _ := slices.BinarySearchFunc(changes, day.Day.AddDate(0, 0, 1), func(u state.Usage, t time.Time) int { return u.Day.Compare(t) })
			if later > 0 {
				days[i].Bytes += changes[later-1].Bytes
			}
		}
	}
	return days, nil
}
