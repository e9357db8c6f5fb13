package schedule

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/adhocore/gronx"

	"github.com/synvault/synvault/pkg/events"
)

const maxExpressionBytes = 512

// The positions of gronx's segments, which begin with seconds.
const (
	minuteSegment = 1
	hourSegment   = 2
	daySegment    = 3
)

var shorthands = []string{"@hourly", "@daily", "@weekly", "@monthly", "@yearly", "@annually"}

// field is what one of the five fields may hold. gronx stops reading a list at
// the first match and takes any name in any field, so each item is checked here.
type field struct {
	name, values string
	item         *regexp.Regexp
}

const (
	number  = `\d{1,2}`
	month   = `(\d{1,2}|JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC)`
	weekday = `(\d|SUN|MON|TUE|WED|THU|FRI|SAT)`
)

var fields = []field{
	{"minute", "0-59", item(number)},
	{"hour", "0-23", item(number)},
	{"day of month", "1-31", item(number, `\?`, `L`, number+`W`)},
	{"month", "1-12 or JAN-DEC", item(month)},
	{"day of week", "0-7 or SUN-SAT", item(weekday, `\?`, weekday+`(L|#[1-5])`)},
}

func item(value string, special ...string) *regexp.Regexp {
	forms := append(special, `(\*|`+value+`(-`+value+`)?)(/`+number+`)?`)
	return regexp.MustCompile(`(?i)^(` + strings.Join(forms, "|") + `)$`)
}

var leapYear = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// Parse reads five cron fields, or one of the @daily family, for a zone.
func Parse(expr, timezone string) (Schedule, error) {
	zone, err := Zone(timezone)
	if err != nil {
		return Schedule{}, err
	}
	segments, err := segmentsOf(expr)
	if err != nil {
		return Schedule{}, events.Errorf(events.CodeInvalidSchedule, "schedule %.64q: %w", expr, err)
	}
	s := Schedule{expr: expr, zone: zone, dates: append([]string{"*", "*", "*"}, segments[daySegment:]...)}
	minutes := matching(segments, minuteSegment, time.Minute, time.Hour)
	for _, hour := range matching(segments, hourSegment, time.Hour, day) {
		for _, minute := range minutes {
			s.times = append(s.times, hour+minute)
		}
	}
	if _, err := s.Next(leapYear); err != nil {
		return Schedule{}, err
	}
	return s, nil
}

func segmentsOf(expr string) ([]string, error) {
	if len(expr) > maxExpressionBytes {
		return nil, fmt.Errorf("it is longer than %d bytes", maxExpressionBytes)
	}
	words := strings.Fields(expr)
	switch {
	case len(words) == 1 && slices.Contains(shorthands, strings.ToLower(words[0])):
		return gronx.Segments(words[0])
	case len(words) > 0 && strings.HasPrefix(words[0], "@"):
		return nil, fmt.Errorf("the shorthands are %s", strings.Join(shorthands, ", "))
	case len(words) != len(fields):
		return nil, fmt.Errorf("it needs five fields (minute, hour, day of month, month, day of week) and has %d", len(words))
	}
	for i, f := range fields {
		for item := range strings.SplitSeq(words[i], ",") {
			if !f.item.MatchString(item) || !everMatches(item, i) {
				return nil, fmt.Errorf("%q is not a valid %s: use %s, *, an ascending range or a step", item, f.name, f.values)
			}
		}
	}
	return gronx.Segments(strings.Join(words, " "))
}

// everMatches tries one item of a field on every minute, every hour and every
// day of a year.
func everMatches(item string, field int) bool {
	alone, position := slices.Repeat([]string{"*"}, len(fields)), minuteSegment+field
	alone[field] = item
	segments, err := gronx.Segments(strings.Join(alone, " "))
	for i := 0; err == nil && i < 366; i++ {
		if matches(segments[position], position, time.Date(leapYear.Year(), time.January, 1+i, i%24, i%60, 0, 0, time.UTC)) {
			return true
		}
	}
	return false
}

// matching returns the multiples of unit below limit that a segment matches.
func matching(segments []string, position int, unit, limit time.Duration) []time.Duration {
	var found []time.Duration
	for d := time.Duration(0); d < limit; d += unit {
		if matches(segments[position], position, leapYear.Add(d)) {
			found = append(found, d)
		}
	}
	return found
}

func matches(segment string, position int, t time.Time) bool {
	var checker gronx.SegmentChecker
	checker.SetRef(t)
	due, err := checker.CheckDue(segment, position)
	return due && err == nil
}
