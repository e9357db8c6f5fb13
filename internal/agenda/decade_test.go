package agenda_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/schedule"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/internal/state/statetest"
	"github.com/synvault/synvault/pkg/events"
)

var decades = flag.Uint64("decades", 1, "how many seeds of the ten-year simulation to run")

// decade runs one job through the real scheduler and the real rules.
type decade struct {
	rig
	t      *testing.T
	random *rand.Rand
	job    events.JobID
	points []*made
	// skew is how far the clock is from the truth.
	skew time.Duration
	seen map[string]int
}

func TestTenYearsUnattended(t *testing.T) {
	for seed := range *decades {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			d := &decade{rig: newRig(t), t: t, random: rand.New(rand.NewPCG(seed, 0)), seen: map[string]int{}}
			d.job = d.AddJob("web", "0 2 * * *", func(j *events.Job) { j.FullEvery, j.Schedule.Timezone = 3, "Europe/Berlin" })
			for end := d.Now.AddDate(10, 0, 0); d.Now.Add(-d.skew).Before(end); {
				d.disturb()
				d.nextSlot()
			}
			t.Log(d.seen)
			for _, what := range []string{"point", "deletion", "failure", "downtime", "catch-up", "clock jump", "edit", "pin", "damage"} {
				require.NotZero(t, d.seen[what], "the simulation had no %s", what)
			}
		})
	}
}

func (d *decade) chance(what string, percent int) bool {
	happens := d.random.IntN(100) < percent
	if happens {
		d.seen[what]++
	}
	return happens
}

func pick[T any](d *decade, from ...T) T { return from[d.random.IntN(len(from))] }

// disturb does what operators, disks and clocks do between two slots.
func (d *decade) disturb() {
	if d.chance("downtime", 5) {
		d.Now = d.Now.Add(time.Duration(d.random.Int64N(int64(90 * day))))
	}
	if d.skew != 0 && d.chance("clock correction", 40) {
		d.Now, d.skew = d.Now.Add(-d.skew), 0
	} else if d.skew == 0 && d.chance("clock jump", 3) {
		d.skew = pick(d, -30*365*day, -10*day, -3*time.Hour, 5*time.Hour, 40*day, 3*365*day)
		d.Now = d.Now.Add(d.skew)
	}
	if d.chance("edit", 6) {
		policy := events.Retention{Daily: 1 + d.random.IntN(5), Weekly: d.random.IntN(4), Monthly: d.random.IntN(5), Yearly: d.random.IntN(4)}
		cron := pick(d, "0 2 * * *", "30 2,23 * * 0", "0 2 * * 0", "30 0 1,L * *", "@monthly")
		zone, fullEvery := pick(d, "Europe/Berlin", "America/New_York", "Pacific/Auckland"), 1+d.random.IntN(3)
		d.Do(state.UpdateJob{JobID: d.job, Change: func(j *events.Job) {
			j.Retention, j.Schedule.Cron, j.Schedule.Timezone, j.FullEvery = policy, cron, zone, fullEvery
		}})
	}
	if len(d.points) == 0 {
		return
	}
	if point := pick(d, d.points...); point.pinned || d.chance("pin", 4) {
		point.pinned = !point.pinned
		d.Do(state.PinPoint{PointID: point.id, Pinned: point.pinned})
	}
	if point := pick(d, d.points...); d.chance("damage", 5) {
		point.damaged = true
		d.Find(point.id, statetest.Main, events.Damaged)
	}
}

// nextSlot wakes the scheduler just before the job's next slot, which must get
// a run unless the clock has gone back over a slot that had one.
func (d *decade) nextSlot() {
	job, err := d.Job(d.job)
	require.NoError(d.t, err)
	slots, err := schedule.Parse(job.Schedule.Cron, job.Schedule.Timezone)
	require.NoError(d.t, err)
	slot, err := slots.Next(d.Now)
	require.NoError(d.t, err)

	d.Now = slot.Add(-time.Second)
	require.Empty(d.t, d.work())
	d.Now = slot
	if answered := schedule.LastOf(slot, job.LastSlot, job.ScheduledSince); !slot.After(answered) {
		return
	}
	run := only(d.t, d.work())
	if run.CatchUp {
		d.seen["catch-up"]++
	}
	if d.chance("failure", 10) {
		d.End(run.ID, pick(d, events.Failed, events.Interrupted))
		d.Now = d.Now.Add(time.Minute)
		if run = only(d.t, d.work()); d.chance("failure", 50) {
			d.End(run.ID, events.Failed)
			return
		}
	}
	d.commit(run)
	d.prune(job)
}

// work returns the runs of one round, and sees its other requests through.
func (d *decade) work() (runs []events.RunRequested) {
	for _, request := range d.round() {
		if run, isRun := request.(events.RunRequested); isRun {
			runs = append(runs, run)
		} else {
			d.Complete(request.(events.RequestPayload).Requested().ID)
		}
	}
	return runs
}

func (d *decade) commit(run events.RunRequested) {
	point := &made{id: run.ID, at: d.Now}
	if run.Base != nil {
		point.parent = d.points[len(d.points)-1]
		require.Equal(d.t, point.parent.id, run.Base.RunID)
	}
	require.True(d.t, point.good(), "a run builds on damage")
	d.Commit(run.ID, 1)
	d.points = append(d.points, point)
	d.seen["point"]++
}

func (d *decade) prune(job state.Job) {
	request := events.PruneRequested{AfterRun: true, ID: events.NewTaskID(), JobID: job.ID, RepositoryID: statetest.Main}
	if d.Do(state.RequestPrune(request)) != nil {
		verdicts, err := d.PlanPrune(request, d.ListedPoints(job.ID, statetest.Main), d.Now)
		require.NoError(d.t, err)
		d.Complete(request.ID, events.PrunePlanned{ID: request.ID, Noun: events.TaskPrune, Points: state.Doomed(verdicts)})
		d.seen["deletion"] += len(state.Doomed(verdicts))
	}

	zone, err := time.LoadLocation(job.Schedule.Timezone)
	require.NoError(d.t, err)
	d.points = naivelyKept(d.points, job.Retention, zone, d.Now)
	var want, listed []events.TaskID
	for _, point := range d.points {
		want = append(want, point.id)
	}
	restorable := false
	for _, point := range d.JobPoints(job.ID) {
		require.True(d.t, point.ChainParent == "" || slices.Contains(listed, point.ChainParent), "a kept point lost its parent at %v", d.Now)
		listed, restorable = append(listed, point.ID), restorable || point.Replicas[0].Problem() == ""
	}
	require.True(d.t, restorable, "the last good chain went at %v", d.Now)
	require.Equal(d.t, want, listed, "at %v", d.Now)
}
