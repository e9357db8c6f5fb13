package events

// CodeUnhealthy is how `synvault status` fails when it finds a problem.
const CodeUnhealthy Code = "E_BACKUP_UNHEALTHY"

// Topic says what a [Concern] is about.
type Topic string

// The topics that make `synvault status` fail.
const (
	TopicFailure       Topic = "failure"        // a job's last run failed
	TopicOverdue       Topic = "overdue"        // a slot has passed with no good run
	TopicDamage        Topic = "damage"         // points failed a check
	TopicUnavailable   Topic = "unavailable"    // a repository or points cannot be found
	TopicVerifyFailed  Topic = "verify_failed"  // points could not be read back
	TopicDrillFailed   Topic = "drill_failed"   // a point could not be restored as a test
	TopicCopyFailed    Topic = "copy_failed"    // the second copy is behind
	TopicPruneFailed   Topic = "prune_failed"   // old points could not be deleted
	TopicRestoreHalted Topic = "restore_halted" // a cluster's restore stopped with its flag up
)

// The topics that only warn or inform.
const (
	TopicUnusualSize   Topic = "unusual_size"
	TopicCapacity      Topic = "capacity"
	TopicPruningPaused Topic = "pruning_paused"
	TopicUndelivered   Topic = "undelivered_alert"
	TopicSuccess       Topic = "success"
	TopicTest          Topic = "test"
)

// Concern is something that an operator should know.
type Concern struct {
	Topic        Topic        `json:"topic"`
	JobID        JobID        `json:"job_id,omitempty"`
	Job          string       `json:"job,omitempty"`
	RepositoryID RepositoryID `json:"repository_id,omitempty"`
	Repository   string       `json:"repository,omitempty"`
	Cluster      string       `json:"cluster,omitempty"`
	// TaskID is the run or other task that gave rise to it, if one did.
	TaskID  TaskID `json:"task_id,omitempty"`
	Message string `json:"message"`
}

// Key is the same for as long as a concern lasts, however its details change.
func (c Concern) Key() string {
	return string(c.Topic) + "/" + string(c.JobID) + "/" + string(c.RepositoryID) + "/" + c.Cluster
}

// NoticeStatus says where a concern stands.
type NoticeStatus string

// A concern that lasts is Firing and then Resolved. One that is over as soon as
// it has happened is Noted.
const (
	Firing   NoticeStatus = "firing"
	Resolved NoticeStatus = "resolved"
	Noted    NoticeStatus = "noted"
)

// Notice is one message to the outside.
type Notice struct {
	// ID stays the same if the message has to be sent again.
	ID     string       `json:"id"`
	Status NoticeStatus `json:"status"`
	Concern
}

// AlertClaimed records that one scheduler is about to send a notice.
type AlertClaimed struct {
	// Channel is a digest of the URL, which is a secret.
	Channel string `json:"channel"`
	Notice  Notice `json:"notice"`
}

// AlertDelivered records that a claimed notice arrived.
type AlertDelivered AlertClaimed

func (AlertClaimed) Kind() Kind   { return "alert.claimed" }
func (AlertDelivered) Kind() Kind { return "alert.delivered" }

func init() {
	register(AlertClaimed{})
	register(AlertDelivered{})
}
