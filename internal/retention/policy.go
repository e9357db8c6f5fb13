package retention

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/synvault/synvault/pkg/events"
)

// Validate refuses a policy that has a negative count or would keep nothing.
func Validate(policy events.Retention) error {
	for _, rule := range rules(policy) {
		if rule.count < 0 {
			return events.Errorf(events.CodeInvalidRetention, "retention: %s is %d, and cannot be negative", rule.name, rule.count)
		}
	}
	if policy == (events.Retention{}) {
		return events.Errorf(events.CodeInvalidRetention,
			"a retention policy of all zeros keeps nothing: set daily, weekly, monthly or yearly to at least 1")
	}
	return nil
}

// rule keeps the newest point of each of the last count periods that have one.
// Periods without a point do not count, so time passing alone deletes nothing.
type rule struct {
	name  string
	count int
	// period names the period of a time, so that names sort as periods do.
	period func(time.Time) string
}

func rules(policy events.Retention) []rule {
	return []rule{
		{"daily", policy.Daily, func(t time.Time) string { return t.Format(time.DateOnly) }},
		{"weekly", policy.Weekly, isoWeek},
		{"monthly", policy.Monthly, func(t time.Time) string { return t.Format("2006-01") }},
		{"yearly", policy.Yearly, func(t time.Time) string { return t.Format("2006") }},
	}
}

func isoWeek(t time.Time) string {
	year, week := t.ISOWeek()
	return fmt.Sprintf("%04d-W%02d", year, week)
}

// pick returns the points that the rule keeps, of candidates that are newest
// first, each with its reason.
func (r rule) pick(candidates []*member, zone *time.Location) map[*member]string {
	newest := map[string]*member{}
	for _, m := range slices.Backward(candidates) {
		newest[r.period(m.CreatedAt.In(zone))] = m
	}
	periods := slices.Sorted(maps.Keys(newest))
	slices.Reverse(periods)

	picked := map[*member]string{}
	for i, period := range periods[:min(r.count, len(periods))] {
		picked[newest[period]] = fmt.Sprintf("%s %d of %d (%s)", r.name, i+1, r.count, period)
	}
	return picked
}
