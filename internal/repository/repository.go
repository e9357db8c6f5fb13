// Package repository knows every path and document in a repository, and
// resolves chains for all who read them. docs/format.md is its specification.
package repository

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"reflect"
	"time"

	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/internal/stall"
	"github.com/synvault/synvault/pkg/events"
)

const (
	root         = "synvirt/v1"
	identityFile = "repository.json"
	jobFile      = "job.json"
	manifestFile = "manifest.json"

	formatVersion    = 1
	maxDocumentBytes = 32 << 20
)

// ErrUnknownVersion marks a document that a later synvault wrote.
var ErrUnknownVersion = errors.New("a format that this version of synvault does not know")

var errUnreadable = errors.New("not what synvault wrote")

// Repository is the layout on top of a store.
type Repository struct {
	Store objectstore.Store
}

func jobFolder(job events.JobID) string { return path.Join(root, string(job)) }

func runFolder(job events.JobID, run events.TaskID) string {
	return path.Join(jobFolder(job), string(run))
}

// ManifestPath returns where a point's manifest lies beneath the repository's root.
func ManifestPath(job events.JobID, run events.TaskID) string {
	return FilePath(job, run, manifestFile)
}

// FilePath returns where a file of a run lies beneath the repository's root.
func FilePath(job events.JobID, run events.TaskID, file string) string {
	return path.Join(runFolder(job, run), file)
}

// identity is repository.json.
type identity struct {
	Version   int       `json:"version"`
	ID        string    `json:"id"`
	CreatedAt time.Time `json:"created_at"`
	// Encoding is what the repository was set up with, so that adding it again
	// does not quietly store in the clear.
	Encoding events.Encoding `json:"encoding"`
}

// Init writes repository.json, or fails with [objectstore.ErrExists].
func (r Repository) Init(ctx context.Context, id string, encoding events.Encoding, now time.Time) error {
	document, err := encode(identity{Version: formatVersion, ID: id, CreatedAt: now.UTC(), Encoding: encoding})
	if err == nil {
		_, err = r.Store.Create(ctx, path.Join(root, identityFile), bytes.NewReader(document))
	}
	return err
}

// Identity reads repository.json, or fails with [objectstore.ErrNotFound].
func (r Repository) Identity(ctx context.Context) (id string, encoding events.Encoding, err error) {
	var found identity
	_, err = r.read(ctx, path.Join(root, identityFile), &found)
	if err == nil && found.ID == "" {
		err = fmt.Errorf("%s holds no id", identityFile)
	}
	return found.ID, found.Encoding, err
}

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

func encode[Document any](document Document) ([]byte, error) {
	text, err := json.MarshalIndent(document, "", "  ")
	return append(text, '\n'), err
}

// read decodes a versioned document and returns its bytes.
func (r Repository) read[Document any](ctx context.Context, key string, document *Document) ([]byte, error) {
	object, err := r.Store.Open(ctx, objectstore.Ref{Key: key}, 0, -1)
	if err != nil {
		return nil, err
	}
	defer object.Close()
	text, err := io.ReadAll(io.LimitReader(object, maxDocumentBytes))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", key, err)
	}
	stall.Touch(ctx)

	var header struct{ Version int }
	if err = json.Unmarshal(text, &header); err == nil && header.Version != formatVersion {
		return nil, fmt.Errorf("%s has version %d, %w", key, header.Version, ErrUnknownVersion)
	}
	if err == nil {
		err = json.Unmarshal(text, document)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is %w: %w", key, errUnreadable, err)
	}
	return text, nil
}
