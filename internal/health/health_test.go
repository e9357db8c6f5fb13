package health_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/health"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/internal/state/statetest"
	"github.com/synvault/synvault/pkg/events"
)

// expect checks the first job's standing and the topics of all concerns.
func expect(t *testing.T, w *statetest.World, standing health.Standing, topics ...events.Topic) health.Report {
	t.Helper()
	report := health.Assess(w.State, w.Now)
	var found []events.Topic
	for _, concern := range slices.Concat(report.Problems, report.Warnings) {
		found = append(found, concern.Topic)
	}
	assert.Equal(t, topics, found)
	assert.Equal(t, standing, report.Jobs[0].Standing)
	return report
}

// nightly returns a world with a job that has one point, and 14 hours to its next slot.
func nightly(t *testing.T, changes ...func(*events.Job)) (*statetest.World, events.JobID, events.TaskID) {
	w := statetest.NewWorld(t)
	job := w.AddJob("web", "0 2 * * *", changes...)
	expect(t, w, health.NoBackup)
	point := w.BackUp(job)
	require.True(t, expect(t, w, health.Protected).Healthy)
	return w, job, point
}

func TestAFailureLastsUntilAGoodRun(t *testing.T) {
	w, job, _ := nightly(t)
	w.End(w.Begin(job), events.Failed)
	report := expect(t, w, health.Failing, events.TopicFailure)
	assert.False(t, report.Healthy)
	assert.Equal(t, "the last run of job web failed: the link went down", report.Problems[0].Message)

	retry := w.Begin(job)
	report = expect(t, w, health.Failing, events.TopicFailure)
	assert.Contains(t, report.Queue, health.Backlog{Kind: events.TaskRun, Queued: 1})
	w.End(retry, events.Cancelled)
	expect(t, w, health.Failing, events.TopicFailure)
	w.BackUp(job)
	expect(t, w, health.Protected)
}

func TestAJobIsOverdueAnHourAfterItsSlot(t *testing.T) {
	w, job, _ := nightly(t)
	w.Now = w.Now.Add(15 * time.Hour)
	expect(t, w, health.Protected)
	w.Now = w.Now.Add(time.Second)
	assert.Contains(t, expect(t, w, health.Overdue, events.TopicOverdue).Problems[0].Message, "2027-01-05 02:00 UTC")

	late := w.Begin(job)
	expect(t, w, health.Overdue, events.TopicOverdue)
	w.Commit(late, 1)
	expect(t, w, health.Protected)
}

func TestAFrequentJobIsOverdueAfterThreeSlots(t *testing.T) {
	w, _, _ := nightly(t, func(j *events.Job) { j.Schedule.Cron = "*/5 * * * *" })
	w.Now = w.Now.Add(20 * time.Minute)
	expect(t, w, health.Protected)
	w.Now = w.Now.Add(time.Second)
	expect(t, w, health.Overdue, events.TopicOverdue)
}

func TestARunThatBeganInTimeHasADay(t *testing.T) {
	w, job, _ := nightly(t)
	w.Now = w.Now.Add(14 * time.Hour)
	w.Begin(job)
	w.Now = w.Now.Add(23 * time.Hour)
	expect(t, w, health.Protected)
	w.Now = w.Now.Add(2 * time.Hour)
	expect(t, w, health.Overdue, events.TopicOverdue)
}

func TestASuccessDatedYearsAheadHidesNothing(t *testing.T) {
	w, job, _ := nightly(t)
	truth := w.Now
	w.Now = truth.AddDate(70, 0, 0)
	w.BackUp(job)
	w.Now = truth.AddDate(0, 0, 3)
	expect(t, w, health.Overdue, events.TopicOverdue)
}

func TestTheLastSuccessOutlastsTheLogsHistory(t *testing.T) {
	w, job, _ := nightly(t)
	succeeded := w.Now
	w.Now = w.Now.AddDate(1, 0, 0)
	w.End(w.Begin(job), events.Failed)
	w.Do(state.FoldHistory{Before: w.Now})
	assert.Equal(t, succeeded, expect(t, w, health.Failing, events.TopicFailure, events.TopicOverdue).Jobs[0].LastSuccess.At)
}

func TestAClusterRestoreIsShownAndIsAProblemOnceItHalts(t *testing.T) {
	w, _, _ := nightly(t)
	attempt := events.Attempt{Cluster: "orders", ID: events.NewTaskID()}
	w.Do(state.RaiseFlag{Attempt: attempt, Worker: events.Worker{Host: "db1"}})
	assert.Len(t, expect(t, w, health.Protected).Clusters, 1)
	w.Do(state.HaltRestore{Attempt: attempt, Error: &events.Error{Message: "no leader"}})
	assert.Contains(t, expect(t, w, health.Protected, events.TopicRestoreHalted).Problems[0].Message, "synvault cluster resume orders")
}

func TestAPausedJobIsNeitherOverdueNorFailing(t *testing.T) {
	w, job, _ := nightly(t)
	w.End(w.Begin(job), events.Failed)
	w.Do(state.SwitchJob{JobID: job, Paused: true})
	w.Now = w.Now.AddDate(0, 1, 0)
	expect(t, w, health.Paused)
}

func TestDamageAndAbsenceCountTheDependants(t *testing.T) {
	w, job, full := nightly(t)
	w.BackUp(job)
	w.Find(full, statetest.Main, events.Unavailable)
	assert.Contains(t, expect(t, w, health.Unavailable, events.TopicUnavailable).Problems[0].Message, "2 unavailable points")
	w.Do(state.ObserveRepository{RepositoryID: statetest.Main, Problem: "unplugged"})
	assert.Contains(t, expect(t, w, health.Unavailable, events.TopicUnavailable).Problems[0].Message, "unplugged")

	w.Do(state.ObserveRepository{RepositoryID: statetest.Main})
	w.Find(full, statetest.Main, events.Damaged)
	assert.Contains(t, expect(t, w, health.Damaged, events.TopicDamage).Problems[0].Message, "2 damaged points in repository main")
	w.Do(state.DeleteJob{JobID: job, Release: events.NewTaskID()})
	assert.False(t, health.Assess(w.State, w.Now).Healthy, "a deleted job's points still count")
}

func TestAFailedDrillLastsUntilOnePasses(t *testing.T) {
	w, _, point := nightly(t)
	drill := func() events.TaskID {
		request := events.RestoreRequested{ID: events.NewTaskID(), Drill: true, Point: events.Point{ID: point}}
		w.Do(state.RequestRestore{RestoreRequested: request, Host: "kvm1"})
		return request.ID
	}
	w.End(drill(), events.Failed)
	expect(t, w, health.Failing, events.TopicDrillFailed)
	w.Complete(drill())
	assert.Equal(t, w.Now, expect(t, w, health.Protected).Jobs[0].DrilledAt)
}

func TestAnIncrementalOfManyTimesTheUsualSizeWarns(t *testing.T) {
	w, job, _ := nightly(t)
	for _, mebibytes := range []int64{10, 12, 9, 60} {
		w.Commit(w.Begin(job), mebibytes<<20)
		expect(t, w, health.Protected)
	}
	w.Commit(w.Begin(job), 500<<20)
	report := expect(t, w, health.Protected, events.TopicUnusualSize)
	assert.True(t, report.Healthy)
	assert.Contains(t, report.Warnings[0].Message, "500 MiB where 12 MiB is usual")
}
