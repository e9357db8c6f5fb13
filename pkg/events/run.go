package events

import "time"

// Anchor is the last good run of a job: the base of its next incremental.
type Anchor struct {
	RunID   TaskID   `json:"run_id"`
	Streams []Stream `json:"streams"`
}

// RunRequested asks a host to back up a job.
type RunRequested struct {
	Request
	Installation InstallationID `json:"installation_id"`
	Job          Job            `json:"job"`
	Encoding     Encoding       `json:"encoding"`
	// Sequence is the place of the run's point among the job's.
	Sequence int64 `json:"sequence"`
	// Base is nil for a full backup; FullReason then says why, unless that is plain.
	Base       *Anchor `json:"base,omitempty"`
	FullReason string  `json:"full_reason,omitempty"`
	// Anchor is the job's anchor when it is not the base: what the host keeps if the run fails.
	Anchor *Anchor `json:"anchor,omitempty"`
	// RepositoryPaths are the job's repositories that lie on the source's host.
	RepositoryPaths []string `json:"repository_paths,omitempty"`
	// Slot is the scheduled time that the run answers, if any.
	Slot    time.Time `json:"slot,omitzero"`
	CatchUp bool      `json:"catch_up,omitempty"`
	// Attempt counts the scheduler's retries since the slot.
	Attempt int `json:"attempt,omitempty"`
}

// RunPrepared records that the repository is ready for the run.
type RunPrepared struct {
	Task
	// BaseProblem says why the repository cannot take an incremental.
	BaseProblem string `json:"base_problem,omitempty"`
}

// SnapshotTaken records what a run is about to send.
type SnapshotTaken struct {
	Task
	Snapshot Snapshot `json:"snapshot"`
	Warnings []string `json:"warnings,omitempty"`
}

// UploadOpened records where the segments of one piece of a stream go.
type UploadOpened struct {
	Task
	Stream int    `json:"stream"`
	Piece  int    `json:"piece"`
	Upload string `json:"upload_id"`
}

// StreamSent records that a stream's source ended well and that movers have
// reported all of its segments durable.
type StreamSent struct {
	Task
	Stream     int    `json:"stream"`
	Bytes      int64  `json:"bytes"`
	PlainBytes int64  `json:"plain_bytes"`
	SHA256     string `json:"sha256"`
	// PieceBytes is the size of every piece but the last.
	PieceBytes int64 `json:"piece_bytes"`
}

// StreamUploaded records that a stream is whole under its final name.
type StreamUploaded struct {
	Task
	Stream int     `json:"stream"`
	Pieces []Piece `json:"pieces"`
}

// RunSealed records that every stream is uploaded. From here the run can no
// longer be cancelled.
type RunSealed struct {
	Task
}

// ManifestCommitted records a new restore point and completes its run.
type ManifestCommitted struct {
	Task
	Point   Point   `json:"point"`
	Replica Replica `json:"replica"`
}

func (RunRequested) Kind() Kind      { return "run.requested" }
func (RunPrepared) Kind() Kind       { return "run.prepared" }
func (SnapshotTaken) Kind() Kind     { return "snapshot.taken" }
func (UploadOpened) Kind() Kind      { return "upload.opened" }
func (StreamSent) Kind() Kind        { return "stream.sent" }
func (StreamUploaded) Kind() Kind    { return "stream.uploaded" }
func (RunSealed) Kind() Kind         { return "run.sealed" }
func (ManifestCommitted) Kind() Kind { return "manifest.committed" }

func init() {
	register(RunRequested{})
	register(RunPrepared{})
	register(SnapshotTaken{})
	register(UploadOpened{})
	register(StreamSent{})
	register(StreamUploaded{})
	register(RunSealed{})
	register(ManifestCommitted{})
}
