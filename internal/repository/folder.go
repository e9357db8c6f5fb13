package repository

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/internal/stall"
	"github.com/synvault/synvault/pkg/events"
)

// Contents maps each job in a repository to the runs that have a manifest.
type Contents map[events.JobID][]events.TaskID

// List returns the contents for one job, or for all if job is empty.
func (r Repository) List(ctx context.Context, job events.JobID) (Contents, error) {
	contents := Contents{}
	for object, err := range r.Store.List(ctx, jobFolder(job)) {
		if err != nil {
			return nil, fmt.Errorf("list the repository: %w", err)
		}
		stall.Touch(ctx)
		parts := strings.Split(strings.TrimPrefix(object.Key, root+"/"), "/")
		if len(parts) == 3 && parts[2] == manifestFile && events.IsToken(parts[0]) && events.IsToken(parts[1]) {
			id := events.JobID(parts[0])
			contents[id] = append(contents[id], events.TaskID(parts[1]))
		}
	}
	return contents, nil
}

// Committed reports whether a run has a manifest, of whatever kind.
func (r Repository) Committed(ctx context.Context, job events.JobID, run events.TaskID) (bool, error) {
	_, err := r.Store.Stat(ctx, objectstore.Ref{Key: ManifestPath(job, run)})
	if errors.Is(err, objectstore.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

// Occupied reports whether a run's folder holds any object.
func (r Repository) Occupied(ctx context.Context, job events.JobID, run events.TaskID) (bool, error) {
	for _, err := range r.Store.List(ctx, runFolder(job, run)) {
		return err == nil, err
	}
	return false, nil
}

// Remove deletes a run's folder. The manifest goes first, so that no point is
// ever there without its data.
func (r Repository) Remove(ctx context.Context, job events.JobID, run events.TaskID) error {
	if !events.IsToken(job) || !events.IsToken(run) {
		return fmt.Errorf("%q is not a run's folder", runFolder(job, run))
	}
	if err := r.Store.Remove(ctx, ManifestPath(job, run)); err != nil {
		return err
	}
	defer stall.Touch(ctx)
	return r.Store.RemoveAll(ctx, runFolder(job, run))
}

// Tidy discards the uploads that a crash or a lost answer left open in a run's folder.
func (r Repository) Tidy(ctx context.Context, job events.JobID, run events.TaskID) error {
	return r.Store.AbortAll(ctx, runFolder(job, run))
}
