package app

import (
	"cmp"
	"context"
	"time"

	"github.com/synvault/synvault/internal/repository"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// RestorePoint is something that can be restored. Its own fields describe its
// first copy.
type RestorePoint struct {
	ID                   events.TaskID     `json:"id"`
	JobID                events.JobID      `json:"job_id"`
	Job                  string            `json:"job"`
	RunID                events.TaskID     `json:"run_id"`
	Source               string            `json:"source"`
	BackupType           events.BackupType `json:"backup_type" enum:"full,incremental"`
	CreatedAt            time.Time         `json:"created_at"`
	ChainParent          *events.TaskID    `json:"chain_parent"`
	Quiesced             bool              `json:"quiesced"`
	QuiesceSkippedReason string            `json:"quiesce_skipped_reason,omitempty"`
	ManifestPath         string            `json:"manifest_path" doc:"Relative to the repository's root"`
	Pinned               bool              `json:"pinned"`
	DrilledAt            *time.Time        `json:"drilled_at"`
	DrillMillis          int64             `json:"drill_millis,omitempty"`
	Replica
	Copies []Replica `json:"copies,omitempty"`
}

// Replica is a point in one repository.
type Replica struct {
	RepositoryID   events.RepositoryID `json:"repository_id"`
	Repository     string              `json:"repository"`
	SizeBytes      int64               `json:"size_bytes"`
	Encrypted      bool                `json:"encrypted"`
	Status         string              `json:"status" enum:"stored,damaged,unavailable"`
	Problem        string              `json:"problem,omitempty"`
	VerifiedAt     *time.Time          `json:"verified_at"`
	ImmutableUntil *time.Time          `json:"immutable_until" doc:"The earliest end of retention in the point's chain"`
}

func showPoint(s state.State, point state.Point) RestorePoint {
	job, _ := s.Job(point.JobID) // every point has one
	shown := RestorePoint{
		ID: point.ID, JobID: point.JobID, Job: job.Name, RunID: point.ID, Source: point.Source.String(),
		BackupType: point.BackupType, CreatedAt: point.CreatedAt,
		Quiesced: point.Quiesced, QuiesceSkippedReason: point.QuiesceSkippedReason,
		ManifestPath: repository.ManifestPath(point.JobID, point.ID), Pinned: point.Pinned,
		DrilledAt: optional(point.DrilledAt), DrillMillis: point.DrillMillis,
		Replica: showReplica(s, point.Replicas[0]),
	}
	if point.ChainParent != "" {
		shown.ChainParent = &point.ChainParent
	}
	for _, replica := range point.Replicas[1:] {
		shown.Copies = append(shown.Copies, showReplica(s, replica))
	}
	return shown
}

func showReplica(s state.State, replica state.Replica) Replica {
	in, _ := s.Repository(replica.RepositoryID) // every replica has one
	shown := Replica{
		RepositoryID: in.ID, Repository: in.Name, SizeBytes: replica.Bytes, Encrypted: replica.Encoding.Encrypted(),
		Status: "stored", Problem: cmp.Or(replica.Problem(), in.Problem),
		VerifiedAt: optional(replica.VerifiedAt), ImmutableUntil: optional(replica.ImmutableUntil),
	}
	if replica.Damaged() {
		shown.Status = "damaged"
	} else if shown.Problem != "" {
		shown.Status = "unavailable"
	}
	return shown
}

// PointFilter is the input of [App.ListPoints].
type PointFilter struct {
	Paging
	Job         string `query:"job" doc:"A job's name or id"`
	Repository  string `query:"repository" doc:"A repository's name or id"`
	NewestFirst bool   `query:"newest_first"`
}

// ListPoints lists restore points, oldest first.
func (a *App) ListPoints(_ context.Context, filter PointFilter) (Page[RestorePoint], error) {
	return a.Log.Query(func(s state.State) (page Page[RestorePoint], err error) {
		var in state.Repository
		if filter.Repository != "" {
			if in, err = s.FindRepository(filter.Repository); err != nil {
				return page, err
			}
		}
		// A name also covers the deleted and foreign jobs that bore it.
		var only events.JobID
		named := map[events.JobID]bool{}
		if filter.Job != "" {
			jobs, err := s.FindJobs(filter.Job)
			if err != nil {
				return page, err
			}
			for _, job := range jobs {
				named[job.ID] = true
			}
			if len(jobs) == 1 {
				only = jobs[0].ID
			}
		}
		keep := func(point state.Point) bool {
			_, stored := point.Replica(in.ID)
			return (filter.Job == "" || named[point.JobID]) && (in.ID == "" || stored)
		}
		rows := s.Points(only, state.Order(filter.NewestFirst), state.Cursor(filter.After))
		return paginate(rows, filter.Paging, keep, func(point state.Point) RestorePoint { return showPoint(s, point) }), nil
	})
}

// PointRef is the input of an operation on one restore point.
type PointRef struct {
	ID     string    `path:"id" doc:"A point's id, the start of one, or a job for its newest point"`
	Before time.Time `query:"before" doc:"With a job: its newest point that is not later than this"`
}

func (a *App) findPoint(ref PointRef) (state.Point, error) {
	return a.Log.Query(func(s state.State) (state.Point, error) { return s.FindPoint(ref.ID, ref.Before) })
}

// GetPoint returns a restore point.
func (a *App) GetPoint(_ context.Context, ref PointRef) (RestorePoint, error) {
	return a.Log.Query(func(s state.State) (RestorePoint, error) {
		point, err := s.FindPoint(ref.ID, ref.Before)
		if err != nil {
			return RestorePoint{}, err
		}
		return showPoint(s, point), nil
	})
}

// PinPoint keeps a point and its chain from being deleted.
func (a *App) PinPoint(ctx context.Context, ref PointRef) (RestorePoint, error) {
	return a.pin(ctx, ref, true)
}

// UnpinPoint leaves a point to its job's retention again.
func (a *App) UnpinPoint(ctx context.Context, ref PointRef) (RestorePoint, error) {
	return a.pin(ctx, ref, false)
}

func (a *App) pin(ctx context.Context, ref PointRef, pinned bool) (RestorePoint, error) {
	point, err := a.findPoint(ref)
	if err == nil {
		err = a.Log.Execute(ctx, state.PinPoint{PointID: point.ID, Pinned: pinned})
	}
	if err != nil {
		return RestorePoint{}, err
	}
	return a.GetPoint(ctx, PointRef{ID: string(point.ID)})
}
