package mover

import (
	"context"
	"errors"
	"fmt"

	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/internal/repository"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// opened is a repository that is open until release is called.
type opened struct {
	repository.Repository
	settings events.Repository
	release  func()
}

// open opens a repository and checks that it is the one that was added, since an
// unmounted disk looks much like an empty repository.
func (m *Mover) open(ctx context.Context, id events.RepositoryID) (opened, error) {
	known, err := m.Log.Find(state.State.Repository, id)
	if err != nil {
		return opened{}, err
	}
	repo, err := m.stores.open(ctx, known.Repository)
	if err == nil {
		if err = checkIdentity(ctx, repo); err != nil {
			repo.release()
		}
	}
	observed := state.ObserveRepository{RepositoryID: id}
	if err != nil {
		err = events.Errorf(events.CodeRepositoryUnavailable, "repository %s is unavailable: %w", known.Name, err)
		observed.Problem = err.Error()
	}
	if (known.Problem == "") != (err == nil) && ctx.Err() == nil {
		_ = m.Log.Execute(ctx, observed) // the next task to open it tries again
	}
	return repo, err
}

func checkIdentity(ctx context.Context, repo opened) error {
	switch identity, _, err := repo.Identity(ctx); {
	case errors.Is(err, objectstore.ErrNotFound):
		return fmt.Errorf("there is no synvirt/v1/repository.json in %s; is it mounted?", repo.settings.Location)
	case err != nil:
		return err
	case identity != repo.settings.Identity:
		return fmt.Errorf("%s now holds a different repository", repo.settings.Location)
	}
	return nil
}
