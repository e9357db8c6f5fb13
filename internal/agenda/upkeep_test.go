package agenda_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/internal/state/statetest"
	"github.com/synvault/synvault/pkg/events"
)

// readBack plays the mover of a verification, and returns the points that it read.
func (r rig) readBack(request events.VerifyRequested) (read []events.TaskID) {
	for _, point := range r.ToVerify(request) {
		r.Find(point.ID, request.RepositoryID, events.Sound)
		read = append(read, point.ID)
	}
	r.Complete(request.ID)
	return read
}

func TestEachPointIsReadBackSoonAndThenEveryPeriod(t *testing.T) {
	r := newRig(t)
	job := r.AddJob("web", "")
	r.BackUp(r.AddJob("never", "", func(j *events.Job) { j.VerifyDays = 0 }))
	full := r.BackUp(job)
	assert.Empty(t, watch[events.VerifyRequested](r, time.Hour))
	assert.Equal(t, []events.TaskID{full}, r.readBack(only(t, watch[events.VerifyRequested](r, 30*time.Minute))))

	r.Now = r.Now.Add(10 * day)
	incremental := r.BackUp(job)
	assert.Equal(t, []events.TaskID{incremental}, r.readBack(only(t, watch[events.VerifyRequested](r, 90*time.Minute))))

	r.Now = r.Now.Add(21 * day)
	assert.Equal(t, []events.TaskID{full}, r.readBack(only(t, watch[events.VerifyRequested](r, 30*time.Minute))))
}

func TestAVerificationUnderAWrongClockDoesNotCountForYears(t *testing.T) {
	r := newRig(t)
	point, truth := r.BackUp(r.AddJob("web", "")), r.Now
	r.Now = r.Now.AddDate(70, 0, 0)
	r.Find(point, statetest.Main, events.Sound)
	r.Now = truth.Add(day)
	assert.Equal(t, []events.TaskID{point}, r.readBack(only(t, watch[events.VerifyRequested](r, 5*time.Minute))))
}

func TestAFailedVerificationRestsAndIsTriedAgain(t *testing.T) {
	r := newRig(t)
	r.BackUp(r.AddJob("web", ""))
	r.Now = r.Now.Add(day)
	r.End(only(t, watch[events.VerifyRequested](r, 5*time.Minute)).ID, events.Failed)
	assert.Empty(t, watch[events.VerifyRequested](r, time.Hour))
	assert.Len(t, watch[events.VerifyRequested](r, 15*time.Minute), 1)
}

func TestDamageMarksTheChainAndForcesAFull(t *testing.T) {
	r := newRig(t)
	job := r.AddJob("web", "0 2 * * *")
	full := r.BackUp(job)
	r.BackUp(job)
	r.BackUp(job)
	r.Find(full, statetest.Main, events.Damaged)
	for _, point := range r.JobPoints(job) {
		assert.True(t, point.Replicas[0].Damaged())
	}
	assert.Empty(t, watch[events.VerifyRequested](r, 2*time.Hour), "known damage is not read again and again")
	run := only(t, r.night())
	assert.Nil(t, run.Base)
	assert.Contains(t, run.FullReason, full.Short())
}

func copiedToSecond(j *events.Job) {
	j.Copy = &events.CopyPolicy{RepositoryID: statetest.Second, Retention: j.Retention}
}

func TestTheCopyCatchesUpAndRepairsDamage(t *testing.T) {
	r := newRig(t)
	job := r.AddJob("web", "", copiedToSecond)
	id := r.BackUp(job)
	r.Do(state.ObserveRepository{RepositoryID: statetest.Second, Problem: "unplugged"})
	assert.Empty(t, watch[events.CopyRequested](r, 3*time.Minute))

	r.Do(state.ObserveRepository{RepositoryID: statetest.Second})
	filling := only(t, watch[events.CopyRequested](r, time.Minute))
	assert.Equal(t, statetest.Second, filling.RepositoryID)
	r.Do(state.StorePoint{Point: r.JobPoints(job)[0].Point, Replica: events.Replica{RepositoryID: statetest.Second}, Verified: true})
	r.Complete(filling.ID)

	r.Find(id, statetest.Main, events.Damaged)
	repair := only(t, watch[events.CopyRequested](r, time.Minute))
	assert.Equal(t, statetest.Second, repair.From)
	assert.Equal(t, []events.TaskID{id}, repair.Points)
}

func TestACopyThatMissedItsDiskIsTriedAgainAfterTheNextScan(t *testing.T) {
	r := newRig(t)
	r.BackUp(r.AddJob("web", "", copiedToSecond))
	missed := events.Task{ID: only(t, watch[events.CopyRequested](r, 2*time.Minute)).ID, Noun: events.TaskCopy}
	r.Record(state.Fail(missed, errors.New("unplugged"), events.CodeRepositoryUnavailable))
	assert.Empty(t, watch[events.CopyRequested](r, 2*time.Minute))

	scan := events.Request{ID: events.NewTaskID(), RepositoryID: statetest.Second}
	r.Do(state.ScanRepository{Request: scan})
	r.Complete(scan.ID)
	assert.Len(t, watch[events.CopyRequested](r, time.Minute), 1)
}

func TestTheNewestPointIsDrilledEveryPeriod(t *testing.T) {
	r := newRig(t)
	r.BackUp(r.AddJob("never", ""))
	job := r.AddJob("web", "", func(j *events.Job) { j.DrillDays = 7 })
	r.BackUp(job)
	newest := r.BackUp(job)
	drill := only(t, watch[events.RestoreRequested](r, 30*time.Minute))
	require.True(t, drill.Drill)
	assert.Equal(t, newest, drill.Point.ID)
	r.Complete(drill.ID)

	r.Now = r.Now.Add(6 * day)
	assert.Empty(t, watch[events.RestoreRequested](r, 5*time.Minute))
	r.Now = r.Now.Add(day)
	assert.Len(t, watch[events.RestoreRequested](r, 5*time.Minute), 1)
}

func TestRepositoriesAreScannedDailyAndSoonerWhenAway(t *testing.T) {
	r := newRig(t)
	assert.Empty(t, watch[events.ScanRequested](r, 10*time.Minute))
	r.Now = r.Now.Add(day)
	scans := watch[events.ScanRequested](r, 10*time.Minute)
	require.Len(t, scans, 2)
	r.Complete(scans[0].ID)
	r.Complete(scans[1].ID)

	r.Do(state.ObserveRepository{RepositoryID: statetest.Second, Problem: "unplugged"})
	assert.Equal(t, statetest.Second, only(t, watch[events.ScanRequested](r, 10*time.Minute)).RepositoryID)
}
