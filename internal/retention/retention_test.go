package retention_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/synvault/synvault/internal/retention"
	"github.com/synvault/synvault/internal/schedule"
	"github.com/synvault/synvault/pkg/events"
)

var now = time.Date(2027, time.June, 1, 0, 0, 0, 0, time.UTC)

// history reads lines of "ID[<PARENT] TIME [MARK]", oldest first.
func history(t *testing.T, lines ...string) []retention.Point {
	t.Helper()
	var points []retention.Point
	for i, line := range lines {
		words := append(strings.Fields(line), "")
		id, parent, _ := strings.Cut(words[0], "<")
		if !strings.Contains(words[1], "T") {
			words[1] += "T02:00:00Z"
		}
		created, err := time.Parse(time.RFC3339, words[1])
		require.NoError(t, err)
		point := retention.Point{
			ID: events.TaskID(id), Parent: events.TaskID(parent), Sequence: int64(i + 1), CreatedAt: created,
			Pinned: words[2] == "pinned", Damaged: words[2] == "damaged",
		}
		switch words[2] {
		case "locked":
			point.LockedUntil = now.Add(time.Hour)
		case "lapsed":
			point.LockedUntil = now
		case "read":
			point.Protected = "being restored"
		}
		points = append(points, point)
	}
	return points
}

func kept(verdicts []events.Verdict) string {
	var ids []string
	for _, v := range verdicts {
		if v.Keep {
			ids = append(ids, string(v.PointID))
		}
	}
	return strings.Join(ids, " ")
}

func TestPlanKeeps(t *testing.T) {
	one, two := events.Retention{Daily: 1}, events.Retention{Daily: 2}
	for _, c := range []struct {
		name    string
		policy  events.Retention
		history []string
		want    string
	}{
		{"the full of a kept incremental", two,
			[]string{"a 2027-01-01", "b 2027-01-02", "c<b 2027-01-03", "d<c 2027-01-04", "e 2027-01-05"}, "e d c b"},
		{"chains that are pinned, locked or being read", one,
			[]string{"a 2027-01-01 pinned", "b<a 2027-01-02", "c 2027-01-03", "d<c 2027-01-04 locked", "e 2027-01-05 read", "f 2027-01-06 lapsed", "g 2027-01-07"}, "g e d c b a"},
		{"everything under an empty policy", events.Retention{}, []string{"a 2027-01-01", "b 2027-01-02"}, "b a"},
		{"good points although damaged ones are newer", two,
			[]string{"a 2027-01-01", "b 2027-01-02", "c 2027-01-03", "d 2027-01-04 damaged", "e<d 2027-01-05"}, "e d c b"},
		{"a damaged point no longer than a good one", one, []string{"a 2027-01-01 damaged", "b 2027-01-02"}, "b"},
		{"everything if nothing is good", one, []string{"a 2027-01-01 damaged", "b 2027-01-02 damaged"}, "b a"},
		{"what a missing link may need", two,
			[]string{"a 2027-01-01", "c<b 2027-01-03 pinned", "d 2027-01-04", "e 2027-01-05"}, "e d c a"},
		{"its count of true dates after the clock jumped ahead", two,
			[]string{"a 2027-01-01", "b 2027-01-02", "c 2099-01-01", "d 2027-01-04"}, "d c b"},
		{"the last point made although the clock jumped back", two,
			[]string{"a 2027-01-01", "b 2027-01-02", "c 2027-01-03", "d 1970-01-01"}, "d c b"},
		{"the later made of one day's points", two,
			[]string{"a 2027-01-01T09:00:00Z", "b 2027-01-01T08:00:00Z", "c 2027-01-02"}, "c b"},
		{"one point for ISO week 53, across the new year", events.Retention{Weekly: 3},
			[]string{"a 2026-12-27", "b 2026-12-31", "c 2027-01-03", "d 2027-01-04"}, "d c a"},
	} {
		t.Run(c.name, func(t *testing.T) {
			assert.Equal(t, c.want, kept(retention.Plan(history(t, c.history...), c.policy, time.UTC, now)))
		})
	}
}

func TestPeriodsFollowTheJobsZone(t *testing.T) {
	berlin, err := schedule.Zone("Europe/Berlin")
	require.NoError(t, err)
	monthEnd := history(t, "a 2027-03-31T23:30:00+02:00", "b 2027-04-01T00:30:00+02:00", "c 2027-04-02")
	assert.Equal(t, "c a", kept(retention.Plan(monthEnd, events.Retention{Monthly: 2}, berlin, now)))
	assert.Equal(t, "c b", kept(retention.Plan(monthEnd, events.Retention{Monthly: 2}, time.UTC, now)))

	longDay := history(t, "a 2026-10-24T23:30:00+02:00", "b 2026-10-25T00:30:00+02:00", "c 2026-10-25T23:30:00+01:00", "d 2026-10-26T00:30:00+01:00")
	assert.Equal(t, "d c a", kept(retention.Plan(longDay, events.Retention{Daily: 3}, berlin, now)))
}

func TestEveryVerdictGivesItsReason(t *testing.T) {
	points := history(t, "a 2027-01-01", "b 2027-01-02", "c<b 2027-01-03", "d 2027-01-04")
	var reasons []string
	for _, v := range retention.Plan(points, events.Retention{Daily: 1, Weekly: 2}, time.UTC, now) {
		reasons = append(reasons, v.Reason)
	}
	assert.Equal(t, []string{
		"the newest good point, daily 1 of 1 (2027-01-04), weekly 1 of 2 (2027-W01)",
		"weekly 2 of 2 (2026-W53)",
		"in the chain of c",
		"no rule keeps it or its chain",
	}, reasons)
}

func TestExpirySparesOnlyProtectedChains(t *testing.T) {
	points := history(t, "a 2027-01-01", "b<a 2027-01-02 pinned", "c 2027-01-03 locked", "d 2027-01-04")
	assert.Equal(t, "c b a", kept(retention.PlanExpiry(points, now)))
}

func TestDeletingOnePoint(t *testing.T) {
	points := history(t, "a 2027-01-01", "b<a 2027-01-02", "c<b 2027-01-03", "d 2027-01-04 pinned",
		"e 2027-01-05", "g<f 2027-01-07", "h 2027-01-08")
	for id, reason := range map[events.TaskID]string{
		"a": "needed to restore b, c", "d": "pinned", "e": "needed to restore g", "h": "newest good point", "x": "not in the repository",
	} {
		_, err := retention.PlanOne(points, id, now)
		require.ErrorContains(t, err, reason)
	}
	verdicts, err := retention.PlanOne(points, "c", now)
	require.NoError(t, err)
	assert.Equal(t, []events.Verdict{{PointID: "c", CreatedAt: points[2].CreatedAt, Reason: "deleted on request"}}, verdicts)
}

func TestValidate(t *testing.T) {
	require.NoError(t, retention.Validate(events.Retention{Yearly: 1}))
	for policy, reason := range map[events.Retention]string{{}: "all zeros", {Daily: 7, Weekly: -1}: "weekly is -1"} {
		err := retention.Validate(policy)
		require.ErrorContains(t, err, reason)
		assert.Equal(t, events.CodeInvalidRetention, events.CodeOf(err))
	}
}

// The links here are arbitrary: missing, circular, or to later points.
func TestNoLinkJoinsAKeptPointToADeletedOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		points := make([]retention.Point, rapid.IntRange(1, 12).Draw(t, "count"))
		for i := range points {
			points[i] = retention.Point{
				ID:        events.TaskID(fmt.Sprint(i)),
				Sequence:  rapid.Int64Range(0, 12).Draw(t, "sequence"),
				CreatedAt: now.AddDate(0, 0, rapid.IntRange(-40, 1).Draw(t, "day")),
				Damaged:   rapid.IntRange(0, 5).Draw(t, "damage") == 5,
			}
			if rapid.Bool().Draw(t, "incremental") {
				points[i].Parent = events.TaskID(fmt.Sprint(rapid.IntRange(0, 13).Draw(t, "parent")))
			}
		}
		verdicts := retention.Plan(points, events.Retention{Daily: 2}, time.UTC, now)
		require.NotEmpty(t, kept(verdicts))
		require.Equal(t, verdicts, retention.Plan(rapid.Permutation(points).Draw(t, "order"), events.Retention{Daily: 2}, time.UTC, now))
		keep := map[events.TaskID]bool{}
		for _, v := range verdicts {
			keep[v.PointID] = v.Keep
		}
		for _, p := range points {
			if parentKept, there := keep[p.Parent]; there {
				require.Equal(t, parentKept, keep[p.ID])
			}
		}
	})
}
