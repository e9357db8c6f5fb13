package app

import (
	"context"
	"time"

	"github.com/synvault/synvault/internal/schedule"
	"github.com/synvault/synvault/pkg/events"
)

// SlotQuery is the input of [App.ListSlots].
type SlotQuery struct {
	Ref
	After time.Time `query:"after" doc:"Now, if left out"`
	Count int       `query:"count" default:"5" minimum:"1" maximum:"1000"`
}

// lastYear is the last that RFC 3339 can write.
const lastYear = 9999

// ListSlots lists the times that a job's schedule names, in the job's zone.
func (a *App) ListSlots(_ context.Context, query SlotQuery) ([]time.Time, error) {
	job, err := a.findJob(query.ID)
	if err != nil {
		return nil, err
	}
	if job.Schedule.Cron == "" {
		return nil, events.Errorf(events.CodeInvalidSchedule, "job %s has no schedule; give it one with `synvault job edit %[1]s --cron`", job.Name)
	}
	parsed, err := schedule.Parse(job.Schedule.Cron, job.Schedule.Timezone)
	if err != nil {
		return nil, err
	}
	if query.After.IsZero() {
		query.After = time.Now()
	}
	slots, err := parsed.Upcoming(query.After, query.Count)
	if len(slots) > 0 && slots[len(slots)-1].Year() > lastYear {
		return nil, events.Errorf(events.CodeInvalid, "those slots go past the year %d", lastYear)
	}
	return slots, err
}
