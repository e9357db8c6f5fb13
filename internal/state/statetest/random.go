package statetest

import (
	"time"

	"pgregory.net/rapid"

	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// Wander does one thing that operators, hosts, disks or clocks do.
func (w *World) Wander(t *rapid.T) {
	jobs := w.Jobs()
	if len(jobs) == 0 || rapid.IntRange(0, 15).Draw(t, "add a job") == 15 {
		w.AddJob(rapid.StringMatching(`[a-c]`).Draw(t, "name")+events.NewTaskID().Short(), rapid.SampledFrom([]string{"", "@hourly", "0 2 * * *"}).Draw(t, "cron"))
		return
	}
	job := rapid.SampledFrom(jobs).Draw(t, "job")
	points := w.JobPoints(job.ID)
	try := func(command state.Command) bool {
		event, _ := w.Try(command) // a refusal changes nothing
		return event != nil
	}
	switch id := events.NewTaskID(); rapid.IntRange(0, 11).Draw(t, "step") {
	case 0, 1, 2:
		if job.Running() {
			w.Commit(job.LastRun.ID, 100)
		} else if try(state.RequestRun{ID: id, JobID: job.ID, Initiator: events.ByPerson}) && rapid.Bool().Draw(t, "at once") {
			w.Commit(id, 10)
		}
	case 3:
		if job.Running() {
			w.End(job.LastRun.ID, events.Failed)
		}
	case 4, 5, 6:
		w.Now = w.Now.Add(rapid.SampledFrom([]time.Duration{time.Minute, 31 * time.Minute, 7 * time.Hour, 50 * time.Hour, -3 * time.Hour}).Draw(t, "wait"))
	case 7:
		try(state.SwitchJob{JobID: job.ID, Paused: !job.Paused})
	case 8:
		if len(points) > 0 {
			w.Find(rapid.SampledFrom(points).Draw(t, "point").ID, Main, rapid.SampledFrom([]events.Condition{events.Damaged, events.Sound}).Draw(t, "found"))
		}
	case 9:
		try(state.ObserveRepository{RepositoryID: Main, Problem: rapid.SampledFrom([]string{"", "unplugged"}).Draw(t, "problem")})
	case 10:
		request := events.PruneRequested{ID: id, JobID: job.ID, RepositoryID: Main}
		if verdicts, _ := w.PlanPrune(request, w.ListedPoints(job.ID, Main), w.Now); try(state.RequestPrune(request)) {
			w.Complete(id, events.PrunePlanned{ID: id, Noun: events.TaskPrune, Points: state.Doomed(verdicts)})
		}
	case 11:
		try(state.FoldHistory{Before: w.Now.Add(-time.Hour)})
	}
}
