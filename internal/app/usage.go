package app

import (
	"context"
	"slices"
	"time"

	"github.com/synvault/synvault/internal/state"
)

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
