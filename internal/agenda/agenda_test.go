package agenda_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/agenda"
	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/internal/state/statetest"
	"github.com/synvault/synvault/pkg/events"
)

const day = 24 * time.Hour

// rig is a world with a scheduler in it.
type rig struct {
	*statetest.World
	agenda *agenda.Agenda
}

func newRig(t *testing.T, changes ...func(*config.Scheduler)) rig {
	settings := config.Default().Scheduler
	for _, change := range changes {
		change(&settings)
	}
	return rig{statetest.NewWorld(t), agenda.New(settings)}
}

// round gives the commands that are due, and returns the requests that they made.
func (r rig) round() (requests []events.Payload) {
	for _, command := range r.agenda.Due(r.State, r.Now) {
		if event := r.Do(command); event != nil {
			requests = append(requests, event.Payload)
		}
	}
	return requests
}

// watch runs the scheduler for a while, with a round each minute, and returns
// its requests of one type.
func watch[Request events.Payload](r rig, span time.Duration) (found []Request) {
	for end := r.Now.Add(span); r.Now.Before(end); r.Now = r.Now.Add(time.Minute) {
		for _, payload := range r.round() {
			if request, wanted := payload.(Request); wanted {
				found = append(found, request)
			}
		}
	}
	return found
}

// skipTo has the scheduler start at the next time that the clock reads hour:minute.
func (r rig) skipTo(hour, minute int) {
	next := r.Now.Truncate(day).Add(time.Duration(hour)*time.Hour + time.Duration(minute)*time.Minute)
	if !next.After(r.Now) {
		next = next.Add(day)
	}
	r.Now = next
}

// night watches the minutes around the next 02:00.
func (r rig) night() []events.RunRequested {
	r.skipTo(1, 59)
	return watch[events.RunRequested](r, 2*time.Minute)
}

func only[T any](t *testing.T, found []T) T {
	t.Helper()
	require.Len(t, found, 1)
	return found[0]
}

func TestASlotFiresOnceAndOnTime(t *testing.T) {
	r := newRig(t)
	r.AddJob("web", "0 2 * * *")
	r.AddJob("by-hand", "")
	r.Do(state.SwitchJob{JobID: r.AddJob("paused", "0 2 * * *"), Paused: true})

	run := only(t, r.night())
	assert.Equal(t, "web", run.Job.Name)
	assert.Equal(t, "2027-01-05T02:00:00Z", run.Slot.Format(time.RFC3339))
	assert.False(t, run.CatchUp)
	r.Commit(run.ID, 1)
	assert.Empty(t, watch[events.RunRequested](r, time.Hour))
}

func TestTwoSchedulersThatSeeOneStateMakeOneRun(t *testing.T) {
	r := newRig(t)
	r.AddJob("web", "0 2 * * *")
	other := agenda.New(config.Default().Scheduler)
	r.skipTo(1, 59)
	r.round()
	other.Due(r.State, r.Now)
	r.Now = r.Now.Add(time.Minute)

	late := only(t, other.Due(r.State, r.Now))
	r.Commit(only(t, watch[events.RunRequested](r, time.Minute)).ID, 1)
	assert.Nil(t, r.Do(late))
}

func TestDowntimeGivesOneCatchUpForTheLatestSlot(t *testing.T) {
	r := newRig(t)
	r.AddJob("web", "0 2 * * *")
	r.Now = r.Now.Add(3 * day)
	assert.Empty(t, watch[events.RunRequested](r, time.Minute), "in the boot grace")

	run := only(t, watch[events.RunRequested](r, 6*time.Minute))
	assert.True(t, run.CatchUp)
	assert.Equal(t, "2027-01-07T02:00:00Z", run.Slot.Format(time.RFC3339))
	r.Commit(run.ID, 1)
	assert.Empty(t, watch[events.RunRequested](r, time.Hour))
	assert.False(t, only(t, r.night()).CatchUp)
}

func TestASlotThatComesFirstIsTheCatchUp(t *testing.T) {
	r := newRig(t, func(s *config.Scheduler) { s.BootGrace = 600 })
	r.AddJob("web", "* * * * *")
	r.Now = r.Now.Add(time.Hour)
	run := only(t, watch[events.RunRequested](r, 2*time.Minute))
	assert.True(t, run.CatchUp)
	r.Commit(run.ID, 1)
	assert.False(t, only(t, watch[events.RunRequested](r, time.Minute)).CatchUp)
}

func TestCatchUpsAreSpreadAndCapped(t *testing.T) {
	r := newRig(t, func(s *config.Scheduler) { s.CatchUpMaxRuns = 6 })
	for i := range 10 {
		r.AddJob(fmt.Sprint("job", i), "0 2 * * *")
	}
	r.Now = r.Now.Add(day)
	total := 0
	for range 30 {
		runs := watch[events.RunRequested](r, time.Minute)
		assert.Less(t, len(runs), 6)
		for _, run := range runs {
			r.Commit(run.ID, 1)
		}
		total += len(runs)
	}
	assert.Equal(t, 6, total)
	assert.Len(t, r.night(), 10)
}

func TestSlotsThatPassInAPauseAreNotMadeUp(t *testing.T) {
	r := newRig(t)
	job := r.AddJob("web", "0 2 * * *")
	r.Do(state.SwitchJob{JobID: job, Paused: true})
	r.Now = r.Now.Add(3 * day)
	r.Do(state.SwitchJob{JobID: job})
	assert.Empty(t, watch[events.RunRequested](r, time.Hour))
	assert.Len(t, r.night(), 1)
}

func TestSlotsThatPassInARunGiveOneMore(t *testing.T) {
	r := newRig(t)
	r.AddJob("web", "*/5 * * * *")
	r.Commit(only(t, watch[events.RunRequested](r, 27*time.Minute)).ID, 1)
	r.Commit(only(t, watch[events.RunRequested](r, time.Minute)).ID, 1)
	assert.Empty(t, watch[events.RunRequested](r, 2*time.Minute))
}

func TestFailedAndInterruptedRunsAreRetriedWithBackOff(t *testing.T) {
	r := newRig(t)
	r.AddJob("web", "0 2 * * *")
	r.End(only(t, r.night()).ID, events.Interrupted)

	var waits []float64
	for failed, end := r.Now, r.Now.Add(22*time.Hour); r.Now.Before(end); r.Now = r.Now.Add(time.Minute) {
		for _, request := range r.round() {
			if run, isRun := request.(events.RunRequested); isRun {
				waits, failed = append(waits, r.Now.Sub(failed).Minutes()), r.Now
				r.End(run.ID, events.Failed)
			}
		}
	}
	assert.Equal(t, []float64{1, 4, 16, 64, 256}, waits)
	assert.Zero(t, only(t, r.night()).Attempt)
}

func TestCancelledRunsAndThoseOfPeopleAreNotRetried(t *testing.T) {
	r := newRig(t)
	job := r.AddJob("web", "0 2 * * *")
	r.End(only(t, r.night()).ID, events.Cancelled)
	assert.Empty(t, watch[events.RunRequested](r, 10*time.Minute))
	r.End(r.Begin(job), events.Failed)
	assert.Empty(t, watch[events.RunRequested](r, 10*time.Minute))
}

func TestAClockThatWasYearsAheadHoldsNothingBack(t *testing.T) {
	r := newRig(t)
	truth := r.Now
	r.Now = r.Now.AddDate(70, 0, 0)
	r.AddJob("web", "0 2 * * *")
	r.Commit(only(t, r.night()).ID, 1)

	r.Now = truth
	r.Commit(only(t, watch[events.RunRequested](r, 10*time.Minute)).ID, 1)
	assert.Equal(t, "2027-01-05T02:00:00Z", only(t, r.night()).Slot.Format(time.RFC3339))
}

func TestJobsCreatedTogetherTakeTheirFullsOnDifferentNights(t *testing.T) {
	r := newRig(t)
	for i := range 4 {
		r.AddJob(fmt.Sprint("job", i), "0 2 * * *", func(j *events.Job) { j.FullEvery = 3 })
	}
	var fulls []int
	for night := range 9 {
		fulls = append(fulls, 0)
		for _, run := range r.night() {
			if run.Base == nil {
				fulls[night]++
			}
			r.Commit(run.ID, 1)
		}
	}
	assert.Equal(t, []int{4, 1, 1, 1, 1, 1, 1, 1, 1}, fulls)
}
