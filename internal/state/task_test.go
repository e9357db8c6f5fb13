package state_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/internal/state/statetest"
	"github.com/synvault/synvault/pkg/events"
)

func TestNoOrderOfStepsListsAPointTooSoon(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := statetest.NewWorld(t)
		job := w.AddJob("data", "")
		run := events.Task{ID: w.Begin(job), Noun: events.TaskRun}
		needed := []events.TaskPayload{
			events.RunPrepared{Task: run},
			events.SnapshotTaken{Task: run, Snapshot: events.Snapshot{Streams: []events.Stream{{Label: "../../escape"}}}},
			events.UploadOpened{Task: run, Upload: "upload"},
			events.StreamSent{Task: run, Bytes: 1, PieceBytes: 1, SHA256: strings.Repeat("0", 64)},
			events.StreamUploaded{Task: run, Pieces: []events.Piece{{Bytes: 1}}},
			events.RunSealed{Task: run},
			events.ManifestCommitted{Task: run, Point: events.Point{ID: run.ID, JobID: job}, Replica: events.Replica{RepositoryID: statetest.Main}},
		}
		w.Record(events.Started{Task: run, Worker: events.Worker{Host: "kvm1", Born: 1}})

		next, cancelled := 0, false
		for range 25 {
			step := min(len(needed)-1, rapid.IntRange(0, next+2).Draw(t, "step"))
			if rapid.IntRange(0, 30).Draw(t, "cancel") == 17 {
				_, err := w.Try(state.Cancel(run))
				require.Equal(t, next < len(needed)-1, err == nil, "cancel is refused from the seal on")
				cancelled = err == nil
			}
			event, _ := w.Try(state.Record{Payload: needed[step]})
			require.Equal(t, step == next && !cancelled, event != nil)
			if event != nil {
				next++
			}
			if upload, found := w.Upload(run.ID, 0); found {
				require.Regexp(t, `^streams/00-[^/]+$`, upload.File)
			}
			require.Equal(t, next == len(needed), len(w.JobPoints(job)) == 1)
		}
	})
}

func TestAHostSpeaksOnlyForItsOwnSideOfItsOwnTasks(t *testing.T) {
	w := statetest.NewWorld(t)
	run := events.Task{ID: w.Begin(w.AddJob("data", "")), Noun: events.TaskRun}
	started := events.Started{Task: run, Worker: events.Worker{Host: "kvm1", Born: 1}}
	for _, report := range []state.Report{
		{Host: "kvm2", Payload: started},
		{Host: "kvm1", Payload: events.RunPrepared{Task: run}},
		{Host: "kvm1", Payload: events.RunSealed{Task: run}},
		{Host: "kvm1", Payload: events.ManifestCommitted{Task: run}},
		{Host: "kvm1", Payload: events.PrunePlanned{Task: run}},
		{Host: "kvm1", Payload: events.Settled{Task: run, Side: events.MoverSide}},
		{Host: "kvm1", Payload: events.Ended{Task: run, State: events.Failed, Result: events.Result{Findings: []events.Finding{{PointID: "other"}}}}},
	} {
		_, err := w.Try(report)
		assert.Equal(t, events.CodeForbidden, events.CodeOf(err), report.Payload.Kind())
	}
	w.Do(state.Report{Host: "kvm1", Payload: started})
}

func TestAQueuedRunLetsARestoreGoFirst(t *testing.T) {
	w := statetest.NewWorld(t)
	job := w.AddJob("data", "")
	point, run, restore := w.BackUp(job), w.Begin(job), events.NewTaskID()
	claimable := func(id events.TaskID) bool {
		return slices.ContainsFunc(slices.Concat(w.Claimable(events.HostSide, events.Runner), w.Claimable(events.HostSide, events.Restorer)), func(task *state.Task) bool { return task.ID == id })
	}
	w.Do(state.RequestRestore{Host: "kvm1", ID: restore, Point: events.Point{ID: point}})
	assert.True(t, claimable(restore))
	assert.False(t, claimable(run))
	w.Do(state.Cancel(events.Task{ID: restore, Noun: events.TaskRestore}))
	assert.True(t, claimable(run))
}

func TestAHostRecallsItsAnchorFromARequestAlone(t *testing.T) {
	for _, full := range []bool{false, true} {
		w := statetest.NewWorld(t)
		job := w.AddJob("data", "")
		w.BackUp(job)
		host := state.New(&statetest.Rows{})
		state.Apply(host, *w.Do(state.RequestRun{ID: events.NewTaskID(), JobID: job, Full: full}))
		require.NotNil(t, host.Anchor(job))
		assert.Equal(t, w.Anchor(job), host.Anchor(job))
	}
}

func TestAPointThatWasAdoptedBeforeItsCommitCountsOnce(t *testing.T) {
	w := statetest.NewWorld(t)
	job := w.AddJob("data", "")
	id := w.BackUp(job)

	replayed := state.New(new(statetest.Rows))
	for _, event := range w.Log {
		if committed, isCommit := event.Payload.(events.ManifestCommitted); isCommit {
			state.Apply(replayed,
				events.Event{Payload: events.PointStored{Point: committed.Point, Replica: committed.Replica}},
				events.Event{Payload: events.PointPinned{PointID: id, Pinned: true}})
		}
		state.Apply(replayed, event)
	}
	point, err := replayed.Point(id)
	require.NoError(t, err)
	assert.True(t, point.Pinned)
	counted, err := replayed.Job(job)
	require.NoError(t, err)
	assert.Equal(t, 1, counted.Points)
}
