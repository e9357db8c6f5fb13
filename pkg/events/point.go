package events

import "time"

// Point is a restore point, wherever it is stored.
type Point struct {
	ID                   TaskID     `json:"id"`
	JobID                JobID      `json:"job_id"`
	Sequence             int64      `json:"sequence"`
	Source               Source     `json:"source"`
	BackupType           BackupType `json:"backup_type"`
	ChainParent          TaskID     `json:"chain_parent,omitempty"`
	CreatedAt            time.Time  `json:"created_at"`
	Quiesced             bool       `json:"quiesced"`
	QuiesceSkippedReason string     `json:"quiesce_skipped_reason,omitempty"`
}

// Replica is a point's presence in one repository.
type Replica struct {
	RepositoryID   RepositoryID `json:"repository_id"`
	Bytes          int64        `json:"bytes"`
	Encoding       Encoding     `json:"encoding,omitzero"`
	ManifestSHA256 string       `json:"manifest_sha256"`
	// LockedUntil is the earliest end of retention among the point's own objects.
	LockedUntil time.Time `json:"locked_until,omitzero"`
}

// Condition is what a look at a replica showed.
type Condition string

// The conditions.
const (
	// Present means that the manifest is there. It does not clear damage.
	Present Condition = "present"
	// Sound means that every byte was read back and matched.
	Sound Condition = "sound"
	// Damaged means that a stream or the manifest is not what was stored.
	Damaged Condition = "damaged"
	// Unavailable means that the manifest is not there now.
	Unavailable Condition = "unavailable"
)

// Finding is the condition of one replica.
type Finding struct {
	PointID      TaskID       `json:"point_id"`
	RepositoryID RepositoryID `json:"repository_id"`
	Condition    Condition    `json:"condition"`
	Problem      string       `json:"problem,omitempty"`
}

// PointChecked records a finding about a point's own files.
type PointChecked struct {
	Finding
}

// PointStored records a replica that was found in a repository or copied there.
type PointStored struct {
	Point   Point   `json:"point"`
	Replica Replica `json:"replica"`
	// Verified is set if the replica was read back after it was written.
	Verified bool `json:"verified,omitempty"`
}

// ChainLocked records that points are under retention until at least a time.
type ChainLocked struct {
	JobID        JobID        `json:"job_id"`
	RepositoryID RepositoryID `json:"repository_id"`
	Points       []TaskID     `json:"points"`
	Until        time.Time    `json:"until"`
}

// PointPinned keeps a point and its chain from being deleted, or lets it go.
type PointPinned struct {
	PointID TaskID `json:"point_id"`
	Pinned  bool   `json:"pinned"`
}

// VerifyRequested asks a mover to read points and their chains back.
type VerifyRequested struct {
	Request
	// Points is empty for all of the job's points in the repository.
	Points []TaskID `json:"points,omitempty"`
	// SkipSince leaves out what was found sound at or after this time.
	SkipSince time.Time `json:"skip_since,omitzero"`
}

// CopyRequested asks a mover to copy points from one repository into the
// request's, replacing those that are damaged there.
type CopyRequested struct {
	Request
	From RepositoryID `json:"from_repository_id"`
	// Points are in the order to copy them, parents first.
	Points []TaskID `json:"points"`
}

func (PointChecked) Kind() Kind    { return "point.checked" }
func (PointStored) Kind() Kind     { return "point.stored" }
func (ChainLocked) Kind() Kind     { return "point.locked" }
func (VerifyRequested) Kind() Kind { return "verify.requested" }
func (CopyRequested) Kind() Kind   { return "copy.requested" }

func (p PointPinned) Kind() Kind {
	if p.Pinned {
		return "point.pinned"
	}
	return "point.unpinned"
}

func init() {
	register(PointChecked{})
	register(PointStored{})
	register(ChainLocked{})
	register(PointPinned{Pinned: true}, PointPinned{})
	register(VerifyRequested{})
	register(CopyRequested{})
}
