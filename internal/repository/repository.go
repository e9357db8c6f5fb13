// Package repository knows every path and document in a repository, and
// resolves chains for all who read them. docs/format.md is its specification.
package repository

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"time"

	"github.com/synvault/synvault/internal/objectstore"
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
