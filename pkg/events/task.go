package events

// TaskKind is the noun of a task's events.
type TaskKind string

// The kinds of task.
const (
	TaskRun      TaskKind = "run"      // back up a job
	TaskRestore  TaskKind = "restore"  // bring a point back
	TaskDrill    TaskKind = "drill"    // restore a point as a test and discard it
	TaskVerify   TaskKind = "verify"   // read points back
	TaskPrune    TaskKind = "prune"    // delete points
	TaskCopy     TaskKind = "copy"     // bring two repositories' copies of a job in step
	TaskRelease  TaskKind = "release"  // give up an anchor
	TaskInspect  TaskKind = "inspect"  // ask a host about its sources
	TaskAttach   TaskKind = "attach"   // set up or edit a repository
	TaskProbe    TaskKind = "probe"    // test a repository's connection
	TaskScan     TaskKind = "scan"     // compare a repository with the log
	TaskTakeover TaskKind = "takeover" // become the owner of a repository's jobs
)

// OnHost reports whether a host has a part in tasks of this kind.
func (k TaskKind) OnHost() bool {
	return k.Transfers() || k == TaskRelease || k == TaskInspect
}

// OnMover reports whether a mover has a part in tasks of this kind.
func (k TaskKind) OnMover() bool { return k != TaskRelease && k != TaskInspect }

// Transfers reports whether tasks of this kind move bytes through staging.
func (k TaskKind) Transfers() bool { return k == TaskRun || k == TaskRestore || k == TaskDrill }

// TaskState is how far a task has come.
type TaskState string

// A task goes from Queued through Preparing and Running to one of the others.
const (
	Queued      TaskState = "queued"
	Preparing   TaskState = "preparing"
	Running     TaskState = "running"
	Completed   TaskState = "completed"
	Failed      TaskState = "failed"
	Cancelled   TaskState = "cancelled"
	Interrupted TaskState = "interrupted"
)

// Active reports whether a task in this state has yet to end.
func (s TaskState) Active() bool { return s == Queued || s == Preparing || s == Running }

// Initiator says who asked for a task.
type Initiator string

// The initiators.
const (
	ByPerson    Initiator = "person"
	ByScheduler Initiator = "scheduler"
)

// Side is one of the two places where a task's work is done.
type Side string

// The sides.
const (
	HostSide  Side = "host"
	MoverSide Side = "mover"
)

// Request is what every "<noun>.requested" payload holds.
type Request struct {
	ID           TaskID       `json:"id"`
	JobID        JobID        `json:"job_id,omitempty"`
	RepositoryID RepositoryID `json:"repository_id,omitempty"`
	Initiator    Initiator    `json:"initiator"`
}

// Requested returns the request, for every payload that embeds one.
func (r Request) Requested() Request { return r }

// RequestPayload is the payload of an event that starts a task.
type RequestPayload interface {
	Payload
	Requested() Request
}

// Task names the task that an event is about.
type Task struct {
	ID   TaskID   `json:"id"`
	Noun TaskKind `json:"task"`
}

// About returns the task, for every payload that embeds one.
func (t Task) About() Task { return t }

// TaskPayload is the payload of an event in the life of a task.
type TaskPayload interface {
	Payload
	About() Task
}

// Started records that a process on the task's host has claimed it.
type Started struct {
	Task
	Worker Worker `json:"worker"`
}

// Assigned records that a mover has claimed the repository's part of a task.
type Assigned struct {
	Task
	Worker Worker `json:"worker"`
}

// Abandoned records that the assigned mover died, so that another may go on.
type Abandoned struct {
	Task
	Worker Worker `json:"worker"`
}

// Result is what a task has to show. Each kind fills in its own part.
type Result struct {
	Warnings []string `json:"warnings,omitempty"`
	// Bytes is how much the task read or wrote.
	Bytes     int64      `json:"bytes,omitempty"`
	Restored  *Restored  `json:"restored,omitempty"`
	Inventory *Inventory `json:"inventory,omitempty"`
	Findings  []Finding  `json:"findings,omitempty"`
	Verdicts  []Verdict  `json:"verdicts,omitempty"`
}

// Ended records how a task ended. A run that succeeds ends with
// [ManifestCommitted] instead.
type Ended struct {
	Task
	State TaskState `json:"state"`
	Error *Error    `json:"error,omitempty"`
	Result
}

// Settled records that one side has cleaned up after a task that ended.
type Settled struct {
	Task
	Side     Side     `json:"side"`
	Warnings []string `json:"warnings,omitempty"`
}

func (p Started) Kind() Kind   { return Kind(p.Noun + ".started") }
func (p Assigned) Kind() Kind  { return Kind(p.Noun + ".assigned") }
func (p Abandoned) Kind() Kind { return Kind(p.Noun + ".abandoned") }
func (p Ended) Kind() Kind     { return Kind(p.Noun) + "." + Kind(p.State) }
func (p Settled) Kind() Kind   { return Kind(p.Noun + ".settled") }

func init() {
	for _, noun := range []TaskKind{
		TaskRun, TaskRestore, TaskDrill, TaskVerify, TaskPrune, TaskCopy,
		TaskRelease, TaskInspect, TaskAttach, TaskProbe, TaskScan, TaskTakeover,
	} {
		task := Task{Noun: noun}
		if noun.OnHost() {
			register(Started{Task: task})
		}
		if noun.OnMover() {
			register(Assigned{Task: task})
			register(Abandoned{Task: task})
		}
		if noun != TaskRun {
			register(Ended{Task: task, State: Completed})
		}
		for _, state := range []TaskState{Failed, Cancelled, Interrupted} {
			register(Ended{Task: task, State: state})
		}
		register(Settled{Task: task})
	}
}
