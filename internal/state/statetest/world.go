package statetest

import (
	"fmt"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// Testing is what a test, or a property of one, offers.
type Testing interface {
	require.TestingT
	Helper()
}

// World is an installation under a fake clock. Its methods play the hosts and
// movers, and everything that they record goes through the real rules.
type World struct {
	state.State
	T   Testing
	Now time.Time
	// Log holds the events so far. Whoever reads it may empty it.
	Log []events.Event
}

// The repositories that a world starts with.
const (
	Main   events.RepositoryID = "main"
	Second events.RepositoryID = "second"
)

var worker = events.Worker{Host: "kvm1", Node: "node", Born: 1}

// NewWorld returns an installation with two repositories, at noon on Monday, 4 January 2027.
func NewWorld(t Testing) *World {
	w := &World{State: state.New(&Rows{}), T: t, Now: time.Date(2027, time.January, 4, 12, 0, 0, 0, time.UTC)}
	w.Do(state.CreateInstallation{ID: "here"})
	for _, id := range []events.RepositoryID{Main, Second} {
		repository := events.Repository{ID: id, Name: string(id), Location: "/" + string(id), Identity: string(id), Host: events.AnyHost}
		w.Do(state.SaveRepository{Repository: repository, Mode: events.AttachNew})
	}
	return w
}

// Try decides a command and applies its event, which it returns if there is one.
func (w *World) Try(command state.Command) (*events.Event, error) {
	event, err := state.Decide(w.State, command, w.Now)
	if event != nil {
		state.Apply(w.State, *event)
		w.Log = append(w.Log, *event)
	}
	return event, err
}

// Do is [World.Try] for a command that must not be refused.
func (w *World) Do(command state.Command) *events.Event {
	w.T.Helper()
	event, err := w.Try(command)
	require.NoError(w.T, err)
	return event
}

// AddJob adds a job for a dataset, with the defaults but for the given changes.
func (w *World) AddJob(name, cron string, changes ...func(*events.Job)) events.JobID {
	w.T.Helper()
	job := state.DefaultJob(name, events.Source{Kind: events.SourceZFS, Name: "tank/" + name, Host: worker.Host})
	job.RepositoryID, job.Schedule.Cron, job.Schedule.Enabled = Main, cron, cron != ""
	for _, change := range changes {
		change(&job)
	}
	return events.JobID(w.Do(state.CreateJob{Job: job}).Owner)
}

// Begin requests a run as a person.
func (w *World) Begin(job events.JobID) events.TaskID {
	w.T.Helper()
	id := events.NewTaskID()
	w.Do(state.RequestRun{ID: id, JobID: job, Initiator: events.ByPerson})
	return id
}

// BackUp makes a point, as a person.
func (w *World) BackUp(job events.JobID) events.TaskID {
	w.T.Helper()
	id := w.Begin(job)
	w.Commit(id, 1)
	return id
}

// Commit sees a requested run through to a point of the given size.
func (w *World) Commit(id events.TaskID, bytes int64) {
	w.T.Helper()
	run := events.Task{ID: id, Noun: events.TaskRun}
	stream := events.Stream{Label: "parent.zfs", GUID: string(id)}
	if request, _ := w.Request(id).(events.RunRequested); request.Base != nil {
		stream.FromGUID = request.Base.Streams[0].GUID
	}
	w.Record(
		events.Started{Task: run, Worker: worker},
		events.RunPrepared{Task: run},
		events.SnapshotTaken{Task: run, Snapshot: events.Snapshot{TakenAt: w.Now, Streams: []events.Stream{stream}}},
		events.UploadOpened{Task: run, Upload: "upload"},
		events.StreamSent{Task: run, Bytes: bytes, PieceBytes: bytes, SHA256: strings.Repeat("0", 64)},
		events.StreamUploaded{Task: run, Pieces: []events.Piece{{Bytes: bytes}}},
		events.RunSealed{Task: run},
	)
	task := w.task(id)
	w.Record(events.ManifestCommitted{Task: run, Point: w.Manifest(id).Point(), Replica: events.Replica{RepositoryID: task.RepositoryID, Bytes: bytes}})
	w.settle(run)
}

// Complete sees any other task through, recording the given steps on the way.
func (w *World) Complete(id events.TaskID, steps ...events.TaskPayload) {
	w.T.Helper()
	task := w.task(id).Task
	if task.Noun.Transfers() {
		w.Record(events.Started{Task: task, Worker: worker}, events.RestorePrepared{Task: task})
	} else {
		w.Record(events.Assigned{Task: task, Worker: worker})
	}
	w.Record(append(steps, events.Ended{Task: task, State: events.Completed})...)
	w.settle(task)
}

// End ends a task badly.
func (w *World) End(id events.TaskID, how events.TaskState) {
	w.T.Helper()
	ended := events.Ended{Task: w.task(id).Task, State: how}
	if how != events.Cancelled {
		ended.Error = &events.Error{Code: events.CodeTransferFailed, Message: "the link went down"}
	}
	w.Record(ended)
	w.settle(ended.Task)
}

// Find records the condition of a point in a repository.
func (w *World) Find(point events.TaskID, in events.RepositoryID, condition events.Condition) {
	w.T.Helper()
	w.Do(state.CheckPoint{PointID: point, RepositoryID: in, Condition: condition, Problem: fmt.Sprintf("%s is %s", point.Short(), condition)})
}

// Record records steps of tasks.
func (w *World) Record(steps ...events.TaskPayload) {
	w.T.Helper()
	for _, step := range steps {
		w.Do(state.Record{Payload: step})
	}
}

func (w *World) settle(task events.Task) {
	w.T.Helper()
	w.Record(events.Settled{Task: task, Side: events.HostSide}, events.Settled{Task: task, Side: events.MoverSide})
}

func (w *World) task(id events.TaskID) state.Task {
	w.T.Helper()
	task, err := w.Task(id)
	require.NoError(w.T, err)
	return task
}
