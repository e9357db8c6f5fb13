package app

import (
	"context"
	"fmt"
	"time"

	"github.com/synvault/synvault/internal/schedule"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// Job is a source, where its backups go, and when.
type Job struct {
	ID           events.JobID          `json:"id"`
	Name         string                `json:"name"`
	Source       string                `json:"source" example:"zfs:tank/data"`
	Host         events.Host           `json:"host"`
	BackupType   events.BackupType     `json:"backup_type"`
	Schedule     events.Schedule       `json:"schedule"`
	Retention    BackupRetentionPolicy `json:"retention"`
	RepositoryID events.RepositoryID   `json:"repository_id"`
	Repository   string                `json:"repository"`
	State        string                `json:"state" doc:"disabled when paused, else its latest run's, else idle; deleted or foreign if only its points remain"`
	FullEvery    int                   `json:"full_every"`
	Anchor       events.AnchorMode     `json:"anchor"`
	Quiesce      events.QuiesceMode    `json:"quiesce"`
	ExcludeDisks []string              `json:"exclude_disks,omitempty"`
	Copy         *Copy                 `json:"copy,omitempty"`
	VerifyDays   int                   `json:"verify_days"`
	DrillDays    int                   `json:"drill_days"`

	Points        int        `json:"restore_points"`
	SizeBytes     int64      `json:"size_bytes"`
	LastRunAt     *time.Time `json:"last_run_at"`
	LastSuccessAt *time.Time `json:"last_success_at"`
	NextRunAt     *time.Time `json:"next_run_at"`
	CreatedAt     time.Time  `json:"created_at"`
	UpdatedAt     time.Time  `json:"updated_at"`
	Warnings      []string   `json:"warnings,omitempty"`
}

// BackupRetentionPolicy is how many days, weeks, months and years keep their
// newest point. All four must be given, since one left out would delete points.
type BackupRetentionPolicy events.Retention

// Copy is where a job's second copy goes.
type Copy struct {
	RepositoryID string                 `json:"repository_id" doc:"An id or a name; empty for no copy"`
	Retention    *BackupRetentionPolicy `json:"retention,omitempty" doc:"The job's own, unless given"`
}

// longChain is the length from which a chain is worth a warning.
const longChain = 100

func showJob(s state.State, job state.Job) Job {
	repository, _ := s.Repository(job.RepositoryID) // a deleted job's may be gone
	shown := Job{
		ID: job.ID, Name: job.Name, Source: job.Source.String(), Host: job.Source.Host, BackupType: job.BackupType,
		Schedule: job.Schedule, Retention: BackupRetentionPolicy(job.Retention),
		RepositoryID: job.RepositoryID, Repository: repository.Name, State: jobState(s, job),
		FullEvery: job.FullEvery, Anchor: job.Anchor, Quiesce: job.Quiesce, ExcludeDisks: job.ExcludeDisks,
		VerifyDays: job.VerifyDays, DrillDays: job.DrillDays, Points: job.Points, SizeBytes: job.Bytes,
		LastRunAt: optional(job.LastRun.RequestedAt), LastSuccessAt: optional(job.LastSuccessAt),
		CreatedAt: job.CreatedAt, UpdatedAt: job.UpdatedAt,
	}
	if job.Copy != nil {
		shown.Copy = &Copy{RepositoryID: string(job.Copy.RepositoryID), Retention: new(BackupRetentionPolicy(job.Copy.Retention))}
	}
	if parsed, err := schedule.Parse(job.Schedule.Cron, job.Schedule.Timezone); err == nil && job.Schedule.Enabled && !job.Paused && s.Owns(job) {
		next, _ := parsed.Next(time.Now()) // with no next run it is zero
		shown.NextRunAt = optional(next)
	}
	if job.Source.Kind.Incremental() && job.BackupType != events.Full && (job.FullEvery == 0 || job.FullEvery > longChain) {
		shown.Warnings = []string{fmt.Sprintf(
			"with full_every %d a chain grows long: a restore reads all of it, and none of it can be pruned", job.FullEvery)}
	}
	return shown
}

func jobState(s state.State, job state.Job) string {
	switch {
	case job.Deleted:
		return "deleted"
	case !s.Owns(job):
		return "foreign"
	case job.Paused && !job.Running():
		return "disabled"
	case job.LastRun.ID != "":
		return string(job.LastRun.State)
	}
	return "idle"
}

// JobFilter is the input of [App.ListJobs].
type JobFilter struct {
	Paging
	Host    string `query:"host"`
	State   string `query:"state"`
	Deleted bool   `query:"deleted" doc:"Include deleted jobs that still have restore points"`
}

// ListJobs lists jobs by name.
func (a *App) ListJobs(_ context.Context, filter JobFilter) (Page[Job], error) {
	return a.Log.Read(func(s state.State) Page[Job] {
		keep := func(job state.Job) bool {
			return (!job.Deleted || filter.Deleted && job.Points > 0) &&
				matches(filter.Host, string(job.Source.Host)) && matches(filter.State, jobState(s, job))
		}
		return paginate(s.JobsAfter(state.Cursor(filter.After)), filter.Paging, keep, func(job state.Job) Job { return showJob(s, job) })
	}), nil
}

func (a *App) findJob(ref string) (state.Job, error) {
	return a.Log.Find(state.State.FindJob, ref)
}

// GetJob returns a job.
func (a *App) GetJob(_ context.Context, ref Ref) (Job, error) {
	return a.Log.Query(func(s state.State) (Job, error) {
		job, err := s.FindJob(ref.ID)
		return showJob(s, job), err
	})
}
