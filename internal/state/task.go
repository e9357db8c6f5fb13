package state

import (
	"cmp"
	"iter"
	"time"

	"github.com/synvault/synvault/pkg/events"
)

// Task is a run, a restore or any other piece of work, and how far it has come.
type Task struct {
	events.Task
	// Number orders tasks as the log does.
	Number       int64
	Owner        events.Owner
	JobID        events.JobID        `json:",omitempty"`
	RepositoryID events.RepositoryID `json:",omitempty"`
	// PointID is the point that a run made, or that a restore reads.
	PointID   events.TaskID `json:",omitempty"`
	Initiator events.Initiator

	State       events.TaskState
	RequestedAt time.Time
	StartedAt   time.Time     `json:",omitzero"`
	FinishedAt  time.Time     `json:",omitzero"`
	Error       *events.Error `json:",omitempty"`
	events.Result
	// RetriedAs is the restore that took over, reading another repository.
	RetriedAs events.TaskID `json:",omitempty"`

	OnHost  Part `json:",omitzero"`
	OnMover Part `json:",omitzero"`

	// Prepared is set once the mover has found the repository ready.
	Prepared   bool  `json:",omitempty"`
	BytesTotal int64 `json:",omitempty"`
	Run        Run   `json:",omitzero"`
}

// Part is one side's share of a task.
type Part struct {
	// Service does the work, on Host, or on Node if one is named.
	Service events.Service
	Host    events.Host
	Node    string `json:",omitempty"`
	// Worker has claimed the part.
	Worker events.Worker `json:",omitzero"`
	// Open is set until the side has cleaned up, or turns out not to be needed.
	Open bool `json:",omitempty"`
}

// Claimed reports whether a process has taken the part on.
func (p Part) Claimed() bool { return p.Worker != events.Worker{} }

// For reports whether the part is one for the service of that worker.
func (p Part) For(service events.Service, worker events.Worker) bool {
	return p.Service == service && ServedBy(p.Host, worker.Host) && (p.Node == "" || p.Node == worker.Node)
}

const (
	tasks     table[Task]          = "task/"
	requests  table[events.Event]  = "request/"
	openTasks table[events.TaskID] = "task-open/"
	taskList  table[events.TaskID] = "task-list/"
	jobRuns   table[events.TaskID] = "job-run/"
)

// Task returns the task with the given id.
func (s State) Task(id events.TaskID) (Task, error) {
	// All who wait on a task look at it after each of its events.
	if task, open := s.atHand(id); open {
		return task, nil
	}
	task, found := tasks.get(s, string(id))
	if !found {
		return Task{}, events.Errorf(events.CodeRunNotFound, "there is no run or task %q", id)
	}
	return task, nil
}

// FindTask returns the task with the given id, or the only one whose id starts so.
func (s State) FindTask(prefix string) (Task, error) {
	var match Task
	for _, task := range tasks.page(s, prefix, OldestFirst, "") {
		if match.ID != "" {
			return Task{}, events.Errorf(events.CodeInvalid, "%q starts the ids of several tasks", prefix)
		}
		match = task
	}
	return s.Task(cmp.Or(match.ID, events.TaskID(prefix)))
}

// Request returns the payload that asked for a task, for as long as it is open.
func (s State) Request(id events.TaskID) events.Payload {
	event, _ := requests.get(s, string(id))
	return event.Payload
}

// Tasks yields the tasks that operators follow, newest first.
func (s State) Tasks(after Cursor) iter.Seq2[Cursor, Task] {
	return lookUp(s, tasks, taskList.page(s, "", NewestFirst, after))
}

// Runs yields a job's runs, newest first.
func (s State) Runs(job events.JobID, after Cursor) iter.Seq2[Cursor, Task] {
	return lookUp(s, tasks, jobRuns.page(s, string(job)+"/", NewestFirst, after))
}

// Part returns one side's share of the task.
func (t *Task) Part(side events.Side) *Part {
	if side == events.HostSide {
		return &t.OnHost
	}
	return &t.OnMover
}

// Settled reports whether the task has ended and both sides have cleaned up.
func (t Task) Settled() bool { return !t.State.Active() && !t.OnHost.Open && !t.OnMover.Open }

// EndedBy reports whether a side's success completes the task. A run is
// completed by its commit instead.
func (t Task) EndedBy(side events.Side) bool {
	return t.Noun != events.TaskRun && t.Noun.OnHost() == (side == events.HostSide)
}

// host is the host that the task's events are addressed to.
func (t Task) host() events.Host {
	if t.Noun.OnHost() {
		return t.OnHost.Host
	}
	return events.AnyHost
}

func (t Task) emit(payload events.Payload) (*events.Event, error) {
	return emit(t.host(), t.Owner, payload)
}

// underWay reports whether a task like the one requested is already active.
func (s State) underWay(noun events.TaskKind, request events.Request) bool {
	for _, task := range s.OpenTasks() {
		if task.Noun == noun && task.State.Active() && task.JobID == request.JobID && task.RepositoryID == request.RepositoryID {
			return true
		}
	}
	return false
}

const latestTasks table[events.TaskID] = "task-latest/"

func latestKey(job events.JobID, noun events.TaskKind) string {
	return string(job) + "/" + string(noun)
}

// Latest returns the job's task of that kind that ended last.
func (s State) Latest(job events.JobID, noun events.TaskKind) (Task, bool) {
	id, _ := latestTasks.get(s, latestKey(job, noun))
	return tasks.get(s, string(id))
}
