package state

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/synvault/synvault/internal/human"
	"github.com/synvault/synvault/pkg/events"
)

// Run is the part of a [Task] that only backups have.
type Run struct {
	BackupType events.BackupType
	CatchUp    bool `json:",omitempty"`
	Quiesced   bool `json:",omitempty"`
	// Parent is the point that the run builds on, or hopes to.
	Parent events.TaskID `json:",omitempty"`
	// Streams counts those in the snapshot, and Uploaded those that are whole.
	Streams, Uploaded int
	Sealed            bool `json:",omitempty"`
	// Prune is the first prune that retention called for after the run.
	Prune events.TaskID `json:",omitempty"`
	// Unusual is the warning about an incremental of many times the usual size.
	Unusual string `json:",omitempty"`
}

// Upload is how far one stream of an open run has come.
type Upload struct {
	events.Stored
	// IDs are the store's uploads, by piece.
	IDs        map[int]string `json:",omitempty"`
	PieceBytes int64
}

// Sent reports whether all of the stream's segments are durable.
func (u Upload) Sent() bool { return u.SHA256 != "" }

// Whole reports whether the stream is under its final name.
func (u Upload) Whole() bool { return len(u.Pieces) > 0 }

const (
	snapshots table[events.Snapshot] = "snapshot/"
	uploads   table[Upload]          = "upload/"
)

func uploadKey(run events.TaskID, stream int) string { return string(run) + "/" + ordinal(stream) }

// Upload returns one stream of an open run.
func (s State) Upload(run events.TaskID, stream int) (Upload, bool) {
	return uploads.get(s, uploadKey(run, stream))
}

// Manifest returns the manifest of a sealed run. It depends on the log alone,
// so that every mover that tries the commit writes the same bytes.
func (s State) Manifest(run events.TaskID) events.Manifest {
	task, _ := tasks.get(s, string(run))
	request, _ := s.Request(task.ID).(events.RunRequested)
	snapshot, _ := snapshots.get(s, string(task.ID))
	manifest := events.Manifest{
		Version:      events.ManifestVersion,
		RunID:        task.ID,
		JobID:        task.JobID,
		Installation: request.Installation,
		Sequence:     request.Sequence,
		Source:       request.Job.Source,
		BackupType:   task.Run.BackupType,
		ChainParent:  task.Run.Parent,
		StartedAt:    task.StartedAt,
		FinishedAt:   task.FinishedAt,
		Encoding:     request.Encoding,
		Snapshot:     snapshot,
	}
	for i, upload := range uploads.list(s, string(task.ID)+"/") {
		manifest.Streams[i].Stored = upload.Stored
		manifest.TotalBytes += upload.Bytes
	}
	return manifest
}

func (s State) requestRun(task *Task, p events.RunRequested) {
	task.Run = Run{BackupType: events.Full, CatchUp: p.CatchUp}
	if p.Base != nil {
		task.Run.BackupType, task.Run.Parent = events.Incremental, p.Base.RunID
	}
	if p.FullReason != "" {
		task.warn("took a full backup: %s", p.FullReason)
	}
	s.recall(p.Job, p.Installation, cmp.Or(p.Base, p.Anchor), task.RequestedAt)
	jobRuns.put(s, string(p.JobID)+"/"+ordinal(task.Number), task.ID)
	jobs.update(s, string(p.JobID), func(job *Job) {
		job.LastRun = LastRun{ID: task.ID, State: task.State, Initiator: p.Initiator, Attempt: p.Attempt, RequestedAt: task.RequestedAt}
		if !p.Slot.IsZero() {
			job.LastSlot = p.Slot
			if job.ScheduledSince.After(p.Slot) { // the clock was ahead then
				job.ScheduledSince = p.Slot
			}
		}
	})
}

func (s State) applyToRun(task *Task, payload events.TaskPayload, now time.Time) {
	switch p := payload.(type) {
	case events.RunPrepared:
		task.Prepared = true
		if p.BaseProblem != "" {
			task.Run.BackupType, task.Run.Parent = events.Full, ""
			task.warn("took a full backup: %s", p.BaseProblem)
		}
	case events.SnapshotTaken:
		s.takeSnapshot(task, p)
	case events.UploadOpened:
		uploads.update(s, uploadKey(task.ID, p.Stream), func(u *Upload) {
			if u.IDs == nil {
				u.IDs = map[int]string{}
			}
			u.IDs[p.Piece] = p.Upload
		})
	case events.StreamSent:
		task.Bytes += p.Bytes
		uploads.update(s, uploadKey(task.ID, p.Stream), func(u *Upload) {
			u.Bytes, u.PlainBytes, u.SHA256, u.PieceBytes = p.Bytes, p.PlainBytes, p.SHA256, p.PieceBytes
		})
	case events.StreamUploaded:
		task.Run.Uploaded++
		uploads.update(s, uploadKey(task.ID, p.Stream), func(u *Upload) { u.Pieces = p.Pieces })
	case events.RunSealed:
		task.Run.Sealed, task.FinishedAt = true, now
	case events.ManifestCommitted:
		s.commit(task, p, now)
	}
}

func (s State) takeSnapshot(task *Task, p events.SnapshotTaken) {
	streams := p.Snapshot.Streams
	task.State, task.Run.Streams, task.Run.Quiesced = events.Running, len(streams), p.Snapshot.Quiesced
	task.Warnings = append(task.Warnings, p.Warnings...)
	if !slices.ContainsFunc(streams, func(stream events.Stream) bool { return stream.FromGUID != "" }) {
		task.Run.BackupType, task.Run.Parent = events.Full, ""
	}
	snapshots.add(s, string(task.ID), p.Snapshot)
	for i, stream := range streams {
		task.BytesTotal += stream.EstimatedBytes
		uploads.add(s, uploadKey(task.ID, i), Upload{File: stream.File})
	}
}

func (s State) commit(task *Task, p events.ManifestCommitted, now time.Time) {
	// Had a scan adopted the point already, its job would have counted it.
	if p.Point.Sequence > s.mustJob(p.Point.JobID).Sequence {
		points.unused(s, string(p.Point.ID))
	}
	s.storePoint(events.PointStored{Point: p.Point, Replica: p.Replica}, now)

	snapshot, _ := snapshots.get(s, string(task.ID))
	snapshot.Streams = slices.Clone(snapshot.Streams)
	for i := range snapshot.Streams {
		snapshot.Streams[i].Properties, snapshot.Streams[i].Stored = nil, events.Stored{}
	}
	jobs.update(s, string(task.JobID), func(job *Job) {
		job.LastSuccessAt = now
		if job.Source.Kind.Incremental() && job.BackupType != events.Full {
			anchors.put(s, string(job.ID), events.Anchor{RunID: task.ID, Streams: snapshot.Streams})
			job.Chain.Anchor, job.Chain.Broken = task.ID, ""
		} else {
			s.dropAnchor(job, "")
		}
		job.Chain.extend(task)
	})
	if repository, _ := repositories.get(s, string(task.RepositoryID)); repository.OverLimit() {
		task.warn("repository %s holds %s, more than its limit of %s",
			repository.Name, human.Size(repository.UsedBytes), human.Size(repository.CapacityLimit))
	}

	task.PointID, task.BytesTotal = p.Point.ID, task.Bytes
	s.end(task, events.Ended{State: events.Completed, Bytes: task.Bytes}, now)
}

func (s State) endRun(task Task) {
	switch {
	case task.State == events.Completed:
	case task.Run.Sealed:
		// The manifest may yet land, so nothing is deleted and nothing builds on it.
		jobs.update(s, string(task.JobID), func(job *Job) { job.Chain.Broken = "the last run could not be committed" })
	case task.Run.Streams > 0:
		s.leave(Leftover{RepositoryID: task.RepositoryID, JobID: task.JobID, RunID: task.ID})
	}
}

// mirrorRun keeps a job's view of its latest run current.
func (s State) mirrorRun(task Task) {
	job := s.mustJob(task.JobID)
	if job.LastRun.ID == task.ID && job.LastRun.State != task.State {
		job.LastRun.State, job.LastRun.FinishedAt, job.LastRun.Error = task.State, task.FinishedAt, task.Error
		jobs.put(s, string(job.ID), job)
	}
}

func (t *Task) warn(format string, args ...any) {
	t.Warnings = append(t.Warnings, fmt.Sprintf(format, args...))
}
