package app

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// JobSettings creates or edits a job. What is left out keeps its default, or
// its present value. Other fields are ignored, so a job can be sent back whole.
type JobSettings struct {
	_            struct{}               `additionalProperties:"true"`
	Name         *string                `json:"name,omitempty"`
	Source       *string                `json:"source,omitempty" example:"zfs:tank/data@kvm1"`
	RepositoryID *string                `json:"repository_id,omitempty" doc:"An id or a name"`
	BackupType   *events.BackupType     `json:"backup_type,omitempty" doc:"full or forever_incremental"`
	Schedule     *ScheduleSettings      `json:"schedule,omitempty"`
	Retention    *BackupRetentionPolicy `json:"retention,omitempty"`
	FullEvery    *int                   `json:"full_every,omitempty"`
	Anchor       *events.AnchorMode     `json:"anchor,omitempty" doc:"hold or bookmark"`
	Quiesce      *events.QuiesceMode    `json:"quiesce,omitempty" doc:"try, require or off"`
	ExcludeDisks *[]string              `json:"exclude_disks,omitempty"`
	Copy         *Copy                  `json:"copy,omitempty"`
	VerifyDays   *int                   `json:"verify_days,omitempty"`
	DrillDays    *int                   `json:"drill_days,omitempty"`
}

// ScheduleSettings changes a schedule. Giving an expression enables it.
type ScheduleSettings struct {
	Cron     *string `json:"cron,omitempty" example:"0 2 * * *"`
	Enabled  *bool   `json:"enabled,omitempty"`
	Timezone *string `json:"timezone,omitempty" example:"Europe/Prague"`
}

// change looks up the repositories that the settings name, and returns their effect.
func (a *App) change(settings JobSettings) (func(*events.Job), error) {
	find := func(ref string) (events.RepositoryID, error) {
		repository, err := a.findRepository(ref)
		return repository.ID, err
	}
	var first, second events.RepositoryID
	var err error
	if settings.RepositoryID != nil {
		first, err = find(*settings.RepositoryID)
	}
	if err == nil && settings.Copy != nil && settings.Copy.RepositoryID != "" {
		second, err = find(settings.Copy.RepositoryID)
	}
	return func(job *events.Job) {
		job.RepositoryID = cmp.Or(first, job.RepositoryID)
		set(&job.Name, settings.Name)
		set(&job.BackupType, settings.BackupType)
		set((*BackupRetentionPolicy)(&job.Retention), settings.Retention)
		set(&job.FullEvery, settings.FullEvery)
		set(&job.Anchor, settings.Anchor)
		set(&job.Quiesce, settings.Quiesce)
		set(&job.ExcludeDisks, settings.ExcludeDisks)
		set(&job.VerifyDays, settings.VerifyDays)
		set(&job.DrillDays, settings.DrillDays)
		if settings.Schedule != nil {
			settings.Schedule.apply(&job.Schedule)
		}
		if settings.Copy != nil {
			job.Copy = settings.Copy.policy(second, *job)
		}
	}, err
}

func (s ScheduleSettings) apply(schedule *events.Schedule) {
	if s.Cron != nil {
		schedule.Cron, schedule.Enabled = *s.Cron, *s.Cron != ""
	}
	set(&schedule.Enabled, s.Enabled)
	set(&schedule.Timezone, s.Timezone)
	schedule.Timezone = cmp.Or(schedule.Timezone, "UTC")
}

func (c Copy) policy(repository events.RepositoryID, job events.Job) *events.CopyPolicy {
	if repository == "" {
		return nil
	}
	policy := events.CopyPolicy{RepositoryID: repository, Retention: job.Retention}
	if job.Copy != nil {
		policy.Retention = job.Copy.Retention
	}
	set((*BackupRetentionPolicy)(&policy.Retention), c.Retention)
	return &policy
}

// CreateJobInput is the input of [App.CreateJob].
type CreateJobInput struct{ Body JobSettings }

// CreateJob adds a job, once its host has confirmed the source.
func (a *App) CreateJob(ctx context.Context, input CreateJobInput) (Job, error) {
	settings := input.Body
	if settings.Name == nil || settings.Source == nil || settings.RepositoryID == nil {
		return Job{}, events.Errorf(events.CodeInvalid, "a job needs a name, a source and a repository_id")
	}
	source, err := events.ParseSource(*settings.Source)
	if err != nil {
		return Job{}, err
	}
	change, err := a.change(settings)
	if err != nil {
		return Job{}, err
	}
	job := state.DefaultJob("", source)
	change(&job)
	// The checks that need no host come first.
	if err := a.Log.Read(func(s state.State) error { return s.CheckNewJob(job, time.Now()) }); err != nil {
		return Job{}, err
	}
	if job.Source, err = a.inspect(ctx, source); err != nil {
		return Job{}, err
	}
	return a.addJob(ctx, job)
}

func (a *App) addJob(ctx context.Context, job events.Job) (Job, error) {
	repository, err := a.findRepository(string(job.RepositoryID))
	if err == nil {
		err = a.checkPeer(repository.Repository)
	}
	if err == nil {
		err = a.Log.Execute(ctx, state.CreateJob{Job: job})
	}
	if err != nil {
		return Job{}, err
	}
	return a.GetJob(ctx, Ref{ID: job.Name})
}

// UpdateJobInput is the input of [App.UpdateJob].
type UpdateJobInput struct {
	Ref
	Body JobSettings
}

// UpdateJob edits a job.
func (a *App) UpdateJob(ctx context.Context, input UpdateJobInput) (Job, error) {
	job, err := a.findJob(input.ID)
	if err != nil {
		return Job{}, err
	}
	change, err := a.change(input.Body)
	if err != nil {
		return Job{}, err
	}
	source := job.Source
	if given := input.Body.Source; given != nil && *given != job.Source.String() {
		if source, err = events.ParseSource(*given); err == nil {
			source, err = a.inspect(ctx, source, job.Source.Host)
		}
		if err != nil {
			return Job{}, err
		}
	}
	return a.updateJob(ctx, job, source, change)
}

// updateJob applies a change. A job that gets a new source first gives up its
// anchor on the old one.
func (a *App) updateJob(ctx context.Context, job state.Job, source events.Source, change func(*events.Job)) (Job, error) {
	update := state.UpdateJob{JobID: job.ID, Change: func(settings *events.Job) {
		change(settings)
		settings.Source = source
	}}
	if source != job.Source && job.Chain.Anchor != "" {
		if err := a.Log.Rehearse(update); err != nil {
			return Job{}, err
		}
		release, err := a.ReleaseJob(ctx, Ref{ID: string(job.ID)})
		if err == nil && slices.Contains(a.hostsOffering(events.Runner), job.Source.Host) {
			_, err = a.await(ctx, release.ID)
		}
		if err != nil {
			return Job{}, err
		}
	}
	warnings := a.editWarnings(job, change)
	if err := a.Log.Execute(ctx, update); err != nil {
		return Job{}, err
	}
	updated, err := a.GetJob(ctx, Ref{ID: string(job.ID)})
	updated.Warnings = append(updated.Warnings, warnings...)
	return updated, err
}
