package mover

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/synvault/synvault/internal/location"
	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/internal/repository"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// place is an open location, which need not hold a repository.
type place struct {
	*location.Opened
	locking objectstore.Locking
}

// openPlace opens a location for one task alone.
func (m *Mover) openPlace(ctx context.Context, settings events.Repository, create, createBucket bool) (place, error) {
	opened, err := m.stores.openPlace(ctx, location.Request{Repository: settings, Create: create, CreateBucket: createBucket})
	if err != nil {
		return place{}, unreachable(settings, err)
	}
	return opened, nil
}

// openPlace fills in what only a mover knows of a request, and opens it.
func (s *stores) openPlace(ctx context.Context, request location.Request) (place, error) {
	request.Installation, request.MountRoot = s.Log.Read(state.State.Installation).ID, s.mountRoot
	if sealed := request.Repository.SealedSecret; len(sealed) > 0 {
		secret, err := s.key.Open(sealed)
		if err != nil || json.Unmarshal(secret, &request.Credentials) != nil {
			return place{}, events.Errorf(events.CodeRepositoryUnavailable, "this mover's keys/mover.key does not open the credentials; "+
				"copy that file from the first mover")
		}
	}
	opened, err := location.Open(ctx, request)
	if err != nil {
		return place{}, err
	}
	locking, err := opened.Store.Locking(ctx)
	if err != nil {
		return place{}, errors.Join(err, opened.Close())
	}
	if locking.Enabled {
		opened.Store = repository.Originals(opened.Store)
	}
	return place{opened, locking}, nil
}

func (p place) repository(settings events.Repository, release func()) opened {
	// A point may be under a lock that the present settings would not give it.
	settings.Locked = p.locking.Enabled
	return opened{Store: p.Store, settings: settings, release: release}
}
