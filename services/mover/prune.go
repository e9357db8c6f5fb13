package mover

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/synvault/synvault/internal/bus"
	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/internal/repository"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// prune plans from the repository's own manifests, records the plan, and only
// then deletes.
func (m *Mover) prune(ctx context.Context, repo opened, task state.Task, request events.PruneRequested) (result events.Result, err error) {
	if !request.DryRun {
		if err := m.checkOwner(ctx, repo, request.JobID); err != nil {
			return result, err
		}
		// An earlier prune's work comes first: its points are no longer candidates.
		if err := m.sweep(ctx, repo, request.JobID); err != nil {
			return result, err
		}
	}
	held, err := m.heldPoints(ctx, repo, request.JobID)
	if err != nil {
		return result, err
	}
	result.Verdicts, err = bus.Query(m.Log, func(s state.State) ([]events.Verdict, error) {
		return s.PlanPrune(request, held, time.Now())
	})
	doomed := state.Doomed(result.Verdicts)
	if err != nil || request.DryRun || len(doomed) == 0 {
		return result, err
	}
	if err := m.record(ctx, events.PrunePlanned{Task: task.Task, Points: doomed}); err != nil {
		return events.Result{}, err
	}
	return result, m.sweep(ctx, repo, request.JobID)
}

// checkOwner writes nothing, so that a full repository can still be pruned.
func (m *Mover) checkOwner(ctx context.Context, repo opened, job events.JobID) error {
	found, err := repo.ReadJob(ctx, job)
	switch {
	case errors.Is(err, objectstore.ErrNotFound):
		return events.Errorf(events.CodeReadOnly, "the job's job.json is missing, so its owner is unknown; the next run writes it again")
	case err == nil && found.Installation != bus.Read(m.Log, state.State.Installation).ID:
		return events.Errorf(events.CodeReadOnly, "another installation has taken over job %s in this repository", found.Name)
	}
	return repo.lasting(err)
}

// heldPoints returns the points whose manifests are in the repository, having
// recorded what is wrong with any that the catalog lists.
func (m *Mover) heldPoints(ctx context.Context, repo opened, job events.JobID) ([]events.Point, error) {
	listed := bus.Read(m.Log, func(s state.State) []events.Point { return s.ListedPoints(job, repo.settings.ID) })
	contents, err := repo.List(ctx, job)
	if err != nil {
		return nil, repo.lasting(err)
	}
	unlisted := map[events.TaskID]bool{}
	for _, run := range contents[job] {
		unlisted[run] = true
	}
	for _, leftover := range m.leftovers(repo.settings.ID, job) {
		delete(unlisted, leftover.RunID)
	}

	for _, point := range listed {
		delete(unlisted, point.ID)
		err := m.noteFault(ctx, repo, m.checkPresence(ctx, repo, point))
		if _, isFault := errors.AsType[*repository.Fault](err); err != nil && !isFault {
			return nil, err
		}
	}
	for run := range unlisted {
		manifest, err := repo.ReadManifest(ctx, job, run, "")
		if err != nil {
			// Nothing says which points it builds on.
			return nil, fmt.Errorf("nothing is deleted while a manifest cannot be read: %w", repo.lasting(err))
		}
		listed = append(listed, manifest.Point())
	}
	return listed, nil
}

// checkPresence checks a point's manifest and that its files are there.
func (m *Mover) checkPresence(ctx context.Context, repo opened, point events.Point) error {
	manifest, err := repo.ReadManifest(ctx, point.JobID, point.ID, m.digestIn(repo)(point.ID))
	for _, stream := range manifest.Streams {
		if err == nil {
			err = repo.CheckFiles(ctx, point.JobID, manifest.Link(stream))
		}
	}
	return err
}
