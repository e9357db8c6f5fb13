package events

import (
	"regexp"
	"time"

	"github.com/google/uuid"
)

// InstallationID identifies one log and the services around it.
type InstallationID string

// JobID identifies a job.
type JobID string

// RepositoryID identifies a repository within an installation.
type RepositoryID string

// TaskID identifies a run, a restore or any other task. A restore point has
// the id of the run that made it.
type TaskID string

// NewTaskID returns a random id.
func NewTaskID() TaskID { return TaskID(uuid.NewString()) }

// Short returns the first eight characters, as used in snapshot names.
func (id TaskID) Short() string { return string(id[:min(8, len(id))]) }

// Owner is the job, repository, cluster or host that an event belongs to. The
// events of one owner are decided one after another.
type Owner string

// Installation owns the events that concern everything.
const Installation Owner = "installation"

// Host is the name of a machine.
type Host string

// AnyHost stands in the subject of an event that concerns no one host.
const AnyHost Host = "any"

var token = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)

// IsToken reports whether s is safe as one token of a subject and as one
// element of a path.
func IsToken[S ~string](s S) bool { return token.MatchString(string(s)) }

// Valid reports whether a machine can have the name.
func (h Host) Valid() bool { return IsToken(h) && h != AnyHost }

// Worker is one life of one synvault process.
type Worker struct {
	Host Host `json:"host"`
	// Node identifies the state directory. Only one process holds it at a
	// time, so a later life proves that the earlier ones are over.
	Node string `json:"node"`
	// Born is when the process started, in Unix microseconds.
	Born int64 `json:"born"`
}

// NewWorker names the life that starts now.
func NewWorker(host Host, node string, now time.Time) Worker {
	return Worker{Host: host, Node: node, Born: now.UnixMicro()}
}
