package mover

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/synvault/synvault/internal/repository"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// planRestore checks a point's whole chain, before any byte moves.
func (m *Mover) planRestore(ctx context.Context, repo opened, task state.Task) error {
	plan, err := m.resolve(ctx, repo, task.JobID, task.PointID)
	if err != nil {
		return err
	}
	return m.record(ctx, events.RestorePrepared{Task: task.Task, Plan: plan})
}

// resolve returns a point's plan if every file of it is there. A fault is
// recorded against the point that has it.
func (m *Mover) resolve(ctx context.Context, repo opened, job events.JobID, point events.TaskID) (plan events.Plan, err error) {
	chain, err := repo.Resolve(ctx, job, point, m.digestIn(repo))
	if err == nil {
		plan, err = chain.Plan()
	}
	if err == nil {
		err = repo.CheckFiles(ctx, job, slices.Concat(plan.Chains...)...)
	}
	return plan, m.noteFault(ctx, repo, err)
}

// noteFault records err if it is a fault of a point, and returns it. A disk that
// has just gone away is not the point's fault.
func (m *Mover) noteFault(ctx context.Context, repo opened, err error) error {
	fault, isFault := errors.AsType[*repository.Fault](err)
	if !isFault {
		return repo.lasting(err)
	}
	if gone := checkIdentity(ctx, repo); gone != nil {
		return events.Errorf(events.CodeRepositoryUnavailable, "repository %s is unavailable: %w", repo.settings.Name, gone)
	}
	return cmp.Or(m.Log.Execute(ctx, state.CheckPoint(fault.Finding(repo.settings.ID))), err)
}

// readManifest reads a manifest, which must be the one that the catalog lists.
func (m *Mover) readManifest(ctx context.Context, repo opened, job events.JobID, point events.TaskID) (repository.Manifest, error) {
	return repo.ReadManifest(ctx, job, point, m.digestIn(repo)(point))
}

// digestIn returns a look-up of the digests that the catalog has for manifests.
func (m *Mover) digestIn(repo opened) func(events.TaskID) string {
	return func(id events.TaskID) string {
		return m.Log.Read(func(s state.State) string {
			point, _ := s.Point(id) // a point that is not listed has no digest to match
			replica, _ := point.Replica(repo.settings.ID)
			return replica.ManifestSHA256
		})
	}
}
