package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestEachGoalIsJudgedByTheMedianOfItsFastestRival(t *testing.T) {
	var out strings.Builder
	report(&out, race{ours: make([]entrant, 1), goals: []goal{{rivals: make([]entrant, 2), speed: 3}, {rivals: make([]entrant, 1), speed: 0.5, size: 1.1}}}, []result{
		{name: "ours", times: []time.Duration{90, 10, 20}, busy: []time.Duration{30}, stored: 120},
		{name: "slow", times: []time.Duration{1, 100, 100}, busy: []time.Duration{30}},
		{name: "quick", times: []time.Duration{40, 60}, busy: []time.Duration{30}},
		{name: "limit", times: []time.Duration{10}, busy: []time.Duration{30}, stored: 100},
	})
	assert.Contains(t, out.String(), "| ours | 0.000 s | 0.000 to 0.000 s | 1.50 |")
	assert.Contains(t, out.String(), `- MISSED: ours has 2.5 times the speed of quick; the goal is 3.
- Met: ours has 0.5 times the speed of limit; the goal is 0.5.
- MISSED: ours has 1.20 times the size of limit; the goal is at most 1.1.
`)
}

func TestAPairedGoalHoldsEachInterfaceToItsOwnRival(t *testing.T) {
	var out strings.Builder
	report(&out, race{ours: make([]entrant, 2), goals: []goal{{rivals: make([]entrant, 2), paired: true, speed: 0.8}}}, []result{
		{name: "far command", times: []time.Duration{20}, busy: []time.Duration{30}},
		{name: "far API", times: []time.Duration{40}, busy: []time.Duration{30}},
		{name: "near command", times: []time.Duration{10}, busy: []time.Duration{30}},
		{name: "near API", times: []time.Duration{36}, busy: []time.Duration{30}},
	})
	assert.Contains(t, out.String(), `- MISSED: far command has 0.5 times the speed of near command; the goal is 0.8.
- Met: far API has 0.9 times the speed of near API; the goal is 0.8.
`)
}

func TestALimitIsNeitherMetNorMissed(t *testing.T) {
	var out strings.Builder
	report(&out, race{ours: make([]entrant, 1), goals: []goal{{rivals: make([]entrant, 1)}}}, []result{
		{name: "ours", times: []time.Duration{20}, busy: []time.Duration{30}},
		{name: "the disk", times: []time.Duration{15}, busy: []time.Duration{30}},
	})
	assert.Contains(t, out.String(), "- Limit: ours has 0.75 times the speed of the disk.\n")
	assert.NotContains(t, out.String(), "goal")
}
