package mover

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/synvault/synvault/internal/location"
	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/internal/repository"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// attach sets a repository up, or finds it, and records it.
func (m *Mover) attach(ctx context.Context, request events.AttachRequested) (result events.Result, err error) {
	settings := request.Repository
	mayCreate := request.Mode == events.AttachNew || request.Mode == events.AttachEither
	place, err := m.openPlace(ctx, settings, mayCreate, request.CreateBucket)
	if err != nil {
		return result, err
	}
	defer place.Close()
	repo := opened{Repository: repository.Repository{Store: place.Store}, settings: settings}

	if result.Warnings, err = confirmLock(ctx, place.Store, &settings); err != nil {
		return result, err
	}
	identity, encoding, err := repo.Identity(ctx)
	switch absent := errors.Is(err, objectstore.ErrNotFound); {
	case absent && mayCreate:
		identity = uuid.NewString()
		err = repo.Init(ctx, identity, settings.Encoding, time.Now())
	case absent:
		return result, events.Errorf(events.CodeRepositoryNotFound,
			"%s holds no repository: there is no synvirt/v1/repository.json in it", settings.Location)
	case err == nil && request.Mode == events.AttachNew:
		return result, events.Errorf(events.CodeNameTaken, "%s already holds a repository; add it with --existing", settings.Location)
	case err == nil && request.Mode == events.AttachEdit && identity != settings.Identity:
		return result, events.Errorf(events.CodeInvalid, "%s holds a different repository than %s", settings.Location, settings.Name)
	case err == nil && request.Mode != events.AttachEdit:
		settings.Encoding.Compressed = settings.Encoding.Compressed || encoding.Compressed
		if !settings.Encoding.Encrypted() {
			settings.Encoding.Recipients = encoding.Recipients
		}
	}
	if err != nil {
		return result, unreachable(settings, err)
	}

	settings.Identity, settings.Path = identity, place.Path
	return result, m.Log.Execute(ctx, state.SaveRepository{Repository: settings, Mode: request.Mode})
}

// openPlace opens a location that need not hold a repository.
func (m *Mover) openPlace(ctx context.Context, settings events.Repository, create, createBucket bool) (*location.Opened, error) {
	request, err := m.stores.request(settings)
	if err != nil {
		return nil, unreachable(settings, err)
	}
	request.Create, request.CreateBucket = create, createBucket
	place, err := location.Open(ctx, request)
	if err != nil {
		return nil, unreachable(settings, err)
	}
	return place, nil
}

func unreachable(settings events.Repository, err error) error {
	return events.AsError(fmt.Errorf("%s: %w", settings.Location, err), events.CodeRepositoryUnavailable)
}
