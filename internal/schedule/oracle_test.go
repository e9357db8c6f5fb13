package schedule_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/synvault/synvault/internal/schedule"
	"github.com/synvault/synvault/pkg/events"
)

// drawnField is a field's text and the values that it stands for.
type drawnField struct {
	text   string
	values []int
}

func drawField(t *rapid.T, low, high int) drawnField {
	from, to, step := low, high, 1
	var f drawnField
	switch rapid.IntRange(0, 3).Draw(t, "form") {
	case 0:
		f.text = "*"
	case 1:
		step = rapid.IntRange(2, high).Draw(t, "step")
		f.text = fmt.Sprintf("*/%d", step)
	case 2:
		from = rapid.IntRange(low, high).Draw(t, "from")
		to = rapid.IntRange(from, high).Draw(t, "to")
		f.text = fmt.Sprintf("%d-%d", from, to)
	default:
		f.values = rapid.SliceOfN(rapid.IntRange(low, high), 1, 3).Draw(t, "list")
		var items []string
		for _, v := range f.values {
			items = append(items, strconv.Itoa(v))
		}
		return drawnField{strings.Join(items, ","), f.values}
	}
	for v := from; v <= to; v += step {
		f.values = append(f.values, v)
	}
	return f
}

type drawnCron struct{ minute, hour, day, weekday drawnField }

func (c drawnCron) matches(wall time.Time) bool {
	onDay, onWeekday := slices.Contains(c.day.values, wall.Day()), slices.Contains(c.weekday.values, int(wall.Weekday()))
	onDate := onDay || onWeekday
	if c.day.text[0] == '*' || c.weekday.text[0] == '*' {
		onDate = onDay && onWeekday
	}
	return onDate && slices.Contains(c.hour.values, wall.Hour()) && slices.Contains(c.minute.values, wall.Minute())
}

// watchClock looks at the zone's clock every minute, and fires when it has
// passed a matching reading that it never reached before.
func (c drawnCron) watchClock(from, to time.Time) (fired []time.Time) {
	read := func(t time.Time) time.Time {
		return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), 0, 0, time.UTC)
	}
	reached := read(from)
	for t := from; !t.After(to); t = t.Add(time.Minute) {
		due := false
		for wall := read(t); reached.Before(wall); {
			reached = reached.Add(time.Minute)
			due = due || c.matches(reached)
		}
		if due {
			fired = append(fired, t)
		}
	}
	return fired
}

func TestSlotsAreThoseOfAClockWatchedEveryMinute(t *testing.T) {
	zones := []string{"America/New_York", "Europe/Berlin", "Australia/Lord_Howe", "America/Santiago", "America/Havana", "Antarctica/Troll"}
	rapid.Check(t, func(t *rapid.T) {
		c := drawnCron{drawField(t, 0, 59), drawField(t, 0, 23), drawField(t, 1, 31), drawField(t, 0, 6)}
		name := rapid.SampledFrom(zones).Draw(t, "zone")
		s, err := schedule.Parse(strings.Join([]string{c.minute.text, c.hour.text, c.day.text, "*", c.weekday.text}, " "), name)
		require.NoError(t, err)
		zone, err := schedule.Zone(name)
		require.NoError(t, err)

		season := time.Month(rapid.SampledFrom([]int{1, 7}).Draw(t, "month"))
		_, change := time.Date(rapid.IntRange(2024, 2045).Draw(t, "year"), season, 1, 0, 0, 0, 0, zone).ZoneBounds()
		change = change.Truncate(time.Minute) // zone files hold a dummy change at the end of 32-bit time
		from, to := change.Add(-30*time.Hour), change.Add(30*time.Hour)
		fired := c.watchClock(from, to)

		previous := from
		for _, want := range fired {
			next, err := s.Next(previous)
			require.NoError(t, err)
			require.Equal(t, want, next)
			previous = next
		}
		next, err := s.Next(previous)
		require.NoError(t, err)
		require.True(t, next.After(to), "an extra slot at %v", next)

		now := change.Add(time.Duration(rapid.IntRange(-3*3600, 3*3600).Draw(t, "seconds")) * time.Second)
		var want time.Time
		for _, slot := range fired {
			if !slot.After(now) {
				want = slot
			}
		}
		latest, found := s.Latest(from, now)
		require.Equal(t, !want.IsZero(), found)
		require.Equal(t, want, latest)
	})
}

func TestAnyExpressionIsRefusedOrRuns(t *testing.T) {
	word := rapid.OneOf(rapid.Just("*"), rapid.StringMatching(`([0-9*/,LW#?-]|MON|jan){1,4}`))
	rapid.Check(t, func(t *rapid.T) {
		s, err := schedule.Parse(strings.Join(rapid.SliceOfN(word, 5, 5).Draw(t, "fields"), " "), "UTC")
		if err != nil {
			require.Equal(t, events.CodeInvalidSchedule, events.CodeOf(err))
			return
		}
		_, err = s.Next(time.Unix(rapid.Int64Range(0, 1<<32).Draw(t, "after"), 0))
		require.NoError(t, err)
	})
}
