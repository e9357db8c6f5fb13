package mover

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/synvault/synvault/internal/human"
	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/internal/repository"
	"github.com/synvault/synvault/internal/retention"
	"github.com/synvault/synvault/internal/stall"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// maxPlans is how often a prune plans, if a pin, a run or a restore overtakes it.
const maxPlans = 3

// prune plans from the repository's own manifests, records the plan, and only
// then deletes: what it withdrew, and what an earlier prune left.
func (m *Mover) prune(ctx context.Context, repo opened, task state.Task, request events.PruneRequested) (events.Result, error) {
	if request.DryRun {
		return m.planPrune(ctx, repo, request)
	}
	if err := m.checkOwner(ctx, repo, request.JobID); err != nil {
		return events.Result{}, err
	}
	result, err := m.withdraw(ctx, repo, task, request)
	// A mover that resumes the deletion of one point finds it withdrawn already.
	if events.CodeOf(err) == events.CodePointNotFound {
		err = nil
	}
	if err = errors.Join(err, m.sweep(ctx, repo, request.JobID)); err != nil {
		return result, err
	}
	if locked := len(m.leftovers(repo.settings.ID, request.JobID)); locked > 0 {
		result.Warnings = append(result.Warnings, fmt.Sprintf("repository %s still holds %s under Object Lock, for a later prune to delete",
			repo.settings.Name, human.Count(locked, "unlisted folder")))
	}
	return result, nil
}

// withdraw takes the points that a plan lets go out of the catalog.
func (m *Mover) withdraw(ctx context.Context, repo opened, task state.Task, request events.PruneRequested) (events.Result, error) {
	for attempt := 1; ; attempt++ {
		result, err := m.planPrune(ctx, repo, request)
		doomed := state.Doomed(result.Verdicts)
		if err != nil || len(doomed) == 0 {
			return result, err
		}
		switch err := m.record(ctx, events.PrunePlanned{Task: task.Task, Points: doomed}); {
		case err == nil:
			return result, nil
		case events.CodeOf(err) != events.CodeInUse || attempt == maxPlans:
			return events.Result{}, err
		}
	}
}

func (m *Mover) planPrune(ctx context.Context, repo opened, request events.PruneRequested) (result events.Result, err error) {
	held, err := m.heldPoints(ctx, repo, request.JobID)
	if err != nil {
		return result, err
	}
	plan := func(s state.State) ([]events.Verdict, error) { return s.PlanPrune(request, held, time.Now()) }
	verdicts, err := m.Log.Query(plan)
	if err == nil {
		err = m.noteLocks(ctx, repo, request.JobID, state.Doomed(verdicts))
	}
	if err == nil {
		result.Verdicts, err = m.Log.Query(plan)
	}
	if locked := retention.HeldByLock(result.Verdicts); locked > 0 {
		result.Warnings = []string{fmt.Sprintf("Object Lock keeps %s in repository %s past the policy",
			human.Count(locked, "point"), repo.settings.Name)}
	}
	return result, err
}

// noteLocks records any retention on the points that the log does not know of:
// the bucket's owner can add one at any time.
func (m *Mover) noteLocks(ctx context.Context, repo opened, job events.JobID, points []events.TaskID) error {
	for _, id := range points {
		manifest, err := repo.Store.Stat(ctx, objectstore.Ref{Key: repository.ManifestPath(job, id)})
		if err == nil && manifest.LockedUntil.After(time.Now()) {
			lock := state.LockChain{JobID: job, RepositoryID: repo.settings.ID, Points: []events.TaskID{id}, Until: manifest.LockedUntil}
			err = m.Log.Execute(ctx, lock)
		}
		if err != nil && !errors.Is(err, objectstore.ErrNotFound) {
			return repo.lasting(err)
		}
		stall.Touch(ctx)
	}
	return nil
}

// checkOwner writes nothing, so that a full repository can still be pruned.
func (m *Mover) checkOwner(ctx context.Context, repo opened, job events.JobID) error {
	found, err := repo.ReadJob(ctx, job)
	switch {
	case errors.Is(err, objectstore.ErrNotFound):
		return events.Errorf(events.CodeReadOnly, "the job's job.json is missing, so its owner is unknown; the next run writes it again")
	case err == nil && found.Installation != m.Log.Read(state.State.Installation).ID:
		return events.Errorf(events.CodeReadOnly, "another installation has taken over job %s in this repository", found.Name)
	}
	return repo.lasting(err)
}

// heldPoints returns the points whose manifests are in the repository, having
// recorded what is wrong with any that the catalog lists.
func (m *Mover) heldPoints(ctx context.Context, repo opened, job events.JobID) ([]events.Point, error) {
	listed := m.Log.Read(func(s state.State) []events.Point { return s.ListedPoints(job, repo.settings.ID) })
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
	manifest, err := m.readManifest(ctx, repo, point.JobID, point.ID)
	for _, stream := range manifest.Streams {
		if err == nil {
			err = repo.CheckFiles(ctx, point.JobID, manifest.Link(stream))
		}
	}
	return err
}
