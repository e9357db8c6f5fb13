package schedule_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/schedule"
	"github.com/synvault/synvault/pkg/events"
)

func at(t *testing.T, text string) time.Time {
	t.Helper()
	parsed, err := time.Parse(time.RFC3339, text)
	require.NoError(t, err)
	return parsed
}

func TestUpcoming(t *testing.T) {
	for _, c := range []struct{ name, expr, zone, after, want string }{
		{"a slot in the spring gap runs just after it", "0 2 * * *", "America/New_York", "2027-03-13T03:00:00-05:00",
			"2027-03-14T03:00:00-04:00 2027-03-15T02:00:00-04:00"},
		{"a weekly slot in the gap loses no week", "0 2 * * 0", "America/New_York", "2027-03-08T00:00:00-05:00",
			"2027-03-14T03:00:00-04:00 2027-03-21T02:00:00-04:00"},
		{"several slots in the gap run once", "*/20 2,3 * * *", "America/New_York", "2027-03-14T01:00:00-05:00",
			"2027-03-14T03:00:00-04:00 2027-03-14T03:20:00-04:00"},
		{"a repeated hour runs once", "30 1 * * *", "America/New_York", "2026-11-01T01:00:00-04:00",
			"2026-11-01T01:30:00-04:00 2026-11-02T01:30:00-05:00"},
		{"nor when asked within the repeat", "30 1 * * *", "America/New_York", "2026-11-01T01:10:00-05:00",
			"2026-11-02T01:30:00-05:00"},
		{"a skipped day runs when the next begins", "0 12 * * *", "Pacific/Apia", "2011-12-29T13:00:00-10:00",
			"2011-12-31T00:00:00+14:00 2011-12-31T12:00:00+14:00"},
		{"a day and a weekday mean either", "0 2 1 * 1", "UTC", "2027-03-28T00:00:00Z",
			"2027-03-29T02:00:00Z 2027-04-01T02:00:00Z 2027-04-05T02:00:00Z"},
		{"a stepped day and a weekday mean both", "0 2 */2 * 1", "UTC", "2027-03-01T03:00:00Z",
			"2027-03-15T02:00:00Z 2027-03-29T02:00:00Z"},
		{"day 31 skips short months", "0 0 31 * *", "UTC", "2027-01-31T00:00:00Z",
			"2027-03-31T00:00:00Z 2027-05-31T00:00:00Z"},
		{"the rarest date is found", "0 0 29 2 */7", "UTC", "2088-03-01T00:00:00Z", "2128-02-29T00:00:00Z"},
		{"the last day of the month", "0 0 L * *", "", "2028-02-01T00:00:00Z", "2028-02-29T00:00:00Z"},
		{"the first Sunday", "0 3 * * sun#1", "", "2027-01-04T00:00:00Z", "2027-02-07T03:00:00Z"},
		{"a shorthand is in the zone", " @Daily ", "Asia/Kolkata", "2027-01-01T00:00:00Z", "2027-01-02T00:00:00+05:30"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, err := schedule.Parse(c.expr, c.zone)
			require.NoError(t, err)
			slots, err := s.Upcoming(at(t, c.after), len(strings.Fields(c.want)))
			require.NoError(t, err)
			var got []string
			for _, slot := range slots {
				got = append(got, slot.Format(time.RFC3339))
			}
			assert.Equal(t, strings.Fields(c.want), got)
		})
	}
}

func TestLatestLooksBackAcrossAChangeOfClocks(t *testing.T) {
	s, err := schedule.Parse("0 22 * * *", "Europe/Berlin")
	require.NoError(t, err)
	slot, found := s.Latest(at(t, "2026-10-20T00:00:00Z"), at(t, "2026-10-25T12:00:00+01:00"))
	require.True(t, found)
	assert.Equal(t, "2026-10-24T22:00:00+02:00", slot.Format(time.RFC3339))
}

func TestASlotIsDueSecondsLaterAndOnlyOnce(t *testing.T) {
	s, err := schedule.Parse("0 2 * * *", "UTC")
	require.NoError(t, err)
	now := at(t, "2027-01-02T02:00:17Z")
	slot, found := s.Latest(at(t, "2027-01-01T02:00:00Z"), now)
	require.True(t, found)
	assert.Equal(t, at(t, "2027-01-02T02:00:00Z"), slot)
	_, found = s.Latest(slot, now)
	assert.False(t, found)
}

func TestParseRefusesWithTheReason(t *testing.T) {
	for _, c := range []struct{ expr, zone, reason string }{
		{"0 0 30 2 *", "UTC", "never runs"},
		{"0 2 * * * *", "UTC", "five fields"},
		{"0 2 * * * 2030", "UTC", "and has 6"},
		{"", "UTC", "and has 0"},
		{"@everysecond", "UTC", "the shorthands are"},
		{"0,61 * * * *", "UTC", `"61" is not a valid minute`},
		{"0,,5 * * * *", "UTC", `"" is not a valid minute`},
		{"70/5 * * * *", "UTC", "not a valid minute"},
		{"*/0 * * * *", "UTC", "not a valid minute"},
		{"0 MON * * *", "UTC", `"MON" is not a valid hour`},
		{"0 22-2 * * *", "UTC", "ascending range"},
		{"0 1-2-3 * * *", "UTC", "not a valid hour"},
		{"0 0 0 * *", "UTC", "not a valid day of month"},
		{"0 0 * 13 *", "UTC", "not a valid month"},
		{"0 0 * * 1,8", "UTC", "not a valid day of week"},
		{strings.Repeat("1,", 300) + "1 * * * *", "UTC", "longer than 512"},
		{"@daily", "Mars/Olympus", `unknown time zone "Mars/Olympus"`},
		{"@daily", "Local", "differs from host to host"},
	} {
		_, err := schedule.Parse(c.expr, c.zone)
		require.ErrorContains(t, err, c.reason, c.expr)
		assert.Equal(t, events.CodeInvalidSchedule, events.CodeOf(err))
	}
}
