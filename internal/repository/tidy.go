package repository

import (
	"context"

	"github.com/synvault/synvault/pkg/events"
)

// Tidy discards the uploads that a crash or a lost answer left open in a run's folder.
func (r Repository) Tidy(ctx context.Context, job events.JobID, run events.TaskID) error {
	return r.Store.AbortAll(ctx, runFolder(job, run))
}
