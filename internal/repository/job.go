package repository

import (
	"context"
	"errors"
	"fmt"
	"path"
	"reflect"

	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/pkg/events"
)

// JobFile is job.json.
type JobFile struct {
	Version int `json:"version"`
	// Installation owns the job: only it adds and deletes points.
	Installation events.InstallationID `json:"installation_id"`
	events.Job
}

// ReadJob reads a job.json, or fails with [objectstore.ErrNotFound].
func (r Repository) ReadJob(ctx context.Context, job events.JobID) (JobFile, error) {
	var found JobFile
	_, err := r.read(ctx, path.Join(jobFolder(job), jobFile), &found)
	if err == nil && found.ID != job {
		err = fmt.Errorf("%s: %w: it names another job", path.Join(jobFolder(job), jobFile), errUnreadable)
	}
	return found, err
}

// WriteJob writes a job.json.
func (r Repository) WriteJob(ctx context.Context, owner events.InstallationID, job events.Job) error {
	document, err := encode(JobFile{Version: formatVersion, Installation: owner, Job: job})
	if err != nil {
		return err
	}
	return r.Store.Replace(ctx, path.Join(jobFolder(job.ID), jobFile), document)
}

// Claim checks that a job is the installation's own here, and brings its
// job.json up to date.
func (r Repository) Claim(ctx context.Context, owner events.InstallationID, job events.Job) error {
	found, err := r.ReadJob(ctx, job.ID)
	switch {
	case errors.Is(err, objectstore.ErrNotFound), errors.Is(err, errUnreadable):
	case err != nil:
		return err
	case found.Installation != owner:
		return events.Errorf(events.CodeReadOnly,
			"another installation has taken over job %s in this repository; `synvault repo takeover` takes it back", job.Name)
	case reflect.DeepEqual(found.Job, job):
		return nil
	}
	return r.WriteJob(ctx, owner, job)
}
