// Package mover is the only service that opens a repository. One mover sees each
// task through; the segments of a transfer spread over all of them.
package mover

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/synvault/synvault/internal/driver"
	"github.com/synvault/synvault/internal/seal"
	"github.com/synvault/synvault/internal/stall"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// Mover is the service.
type Mover struct {
	driver.Process
	stores *stores
}

// New returns a mover that opens credentials with key and mounts NFS beneath
// mountRoot.
func New(process driver.Process, key seal.Key, mountRoot string) *Mover {
	return &Mover{Process: process, stores: newStores(process, key, mountRoot)}
}

// Run serves until ctx ends.
func (m *Mover) Run(ctx context.Context) error {
	defer m.stores.closeAll()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return driver.Driver{Process: m.Process, Service: events.Mover, Role: m}.Run(ctx) })
	group.Go(func() error { return m.serveSegments(ctx) })
	return group.Wait()
}

// Perform does the repository's part of a task, or carries on with it.
func (m *Mover) Perform(ctx context.Context, task state.Task) (events.Result, error) {
	request := m.Request(task.ID)
	switch request := request.(type) {
	case events.AttachRequested:
		return m.attach(ctx, request)
	case events.ProbeRequested:
		return m.probe(ctx, request)
	case events.RestoreRequested:
		if task.Prepared {
			return events.Result{}, nil // only its segments remain
		}
	}

	repo, err := m.openFor(ctx, task)
	if err != nil {
		return events.Result{}, err
	}
	defer repo.release()
	switch request := request.(type) {
	case events.RunRequested:
		return events.Result{}, m.backUp(ctx, repo, task, request)
	case events.RestoreRequested:
		return events.Result{}, m.planRestore(ctx, repo, task)
	case events.VerifyRequested:
		return m.verify(ctx, repo, request)
	case events.PruneRequested:
		return m.prune(ctx, repo, task, request)
	case events.CopyRequested:
		return m.copy(ctx, repo, request)
	case events.ScanRequested:
		return m.scan(ctx, repo)
	case events.TakeoverRequested:
		return m.takeOver(ctx, repo)
	}
	return events.Result{}, events.Errorf(events.CodeInternal, "a mover has no part in a %s", task.Noun)
}

// openFor opens a task's repository. A run that is under way waits for it.
func (m *Mover) openFor(ctx context.Context, task state.Task) (opened, error) {
	if !task.Prepared {
		return m.open(ctx, task.RepositoryID)
	}
	return stall.Persist(ctx, func() (opened, error) {
		repo, err := m.open(ctx, task.RepositoryID)
		return repo, outage(err)
	})
}

// record adds a step to a task that this mover holds.
func (m *Mover) record(ctx context.Context, step events.TaskPayload) error {
	return m.Log.Execute(ctx, state.MoverStep{Worker: m.Worker, Payload: step})
}
