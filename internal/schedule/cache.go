package schedule

import "github.com/synvault/synvault/pkg/events"

// Cache parses each schedule once, however many jobs share it.
type Cache map[events.Schedule]Schedule

// Parse is [Parse] for a job's schedule.
func (c Cache) Parse(of events.Schedule) (Schedule, error) {
	if parsed, known := c[of]; known {
		return parsed, nil
	}
	parsed, err := Parse(of.Cron, of.Timezone)
	if err == nil {
		c[of] = parsed
	}
	return parsed, err
}
