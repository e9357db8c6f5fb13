package mover

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/internal/repository"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// attach sets a repository up, or finds it, and records it.
func (m *Mover) attach(ctx context.Context, request events.AttachRequested) (result events.Result, err error) {
	mayCreate := request.Mode == events.AttachNew || request.Mode == events.AttachEither
	place, err := m.openPlace(ctx, request.Repository, mayCreate, request.CreateBucket)
	if err != nil {
		return result, err
	}
	defer place.Close()
	repo, settings := repository.Repository{Store: place.Store}, request.Repository
	if _, err := confirmLock(place.locking, &settings); err != nil {
		return result, err
	}

	identity, initial, err := repo.Identity(ctx)
	recorded := repository.Options{Encoding: initial}
	switch absent := errors.Is(err, objectstore.ErrNotFound); {
	case absent && mayCreate:
		identity, recorded.Encoding = uuid.NewString(), settings.Encoding
		if err := repo.Init(ctx, identity, settings.Encoding, time.Now()); err != nil {
			return result, unwritable(settings, err)
		}
	case absent:
		return result, noRepository(settings.Location)
	case err != nil:
		return result, unreachable(settings, err)
	case request.Mode == events.AttachNew:
		return result, events.Errorf(events.CodeNameTaken, "%s already holds a repository; add it with --existing", settings.Location)
	case request.Mode == events.AttachEdit && identity != settings.Identity:
		return result, events.Errorf(events.CodeInvalid, "%s holds a different repository than %s", settings.Location, settings.Name)
	default:
		if recorded, err = repo.ReadOptions(ctx, initial); err != nil {
			return result, unreachable(settings, err)
		}
		if request.Mode != events.AttachEdit {
			result.Warnings = inherit(&settings, recorded, place.locking)
		}
	}

	warnings, err := confirmLock(place.locking, &settings)
	if err != nil {
		return result, err
	}
	result.Warnings = append(result.Warnings, warnings...)
	settings.Identity, settings.Path = identity, place.Path
	// A repository that the log would refuse keeps the options of its owner.
	save := state.SaveRepository{Repository: settings, Mode: request.Mode}
	if err := m.Log.Execute(ctx, save); err != nil {
		return result, err
	}
	if wanted := (repository.Options{Encoding: settings.Encoding, LockDays: settings.LockDays}); !settings.ReadOnly && !wanted.Equal(recorded) {
		if err := repo.WriteOptions(ctx, wanted); err != nil {
			result.Warnings = append(result.Warnings, fmt.Sprintf("the options apply, but adding the repository again would not find them: %v", err))
		}
	}
	return result, nil
}

// inherit fills in the protection that a repository had and was not given again.
func inherit(settings *events.Repository, had repository.Options, locking objectstore.Locking) (notes []string) {
	settings.Encoding.Compressed = settings.Encoding.Compressed || had.Encoding.Compressed
	if !settings.Encoding.Encrypted() && had.Encoding.Encrypted() {
		settings.Encoding.Recipients = had.Encoding.Recipients
		notes = append(notes, "new points will be encrypted as before, so make sure that you hold the key for "+strings.Join(had.Encoding.Recipients, " or "))
	}
	if settings.LockDays == 0 && had.LockDays > 0 && had.LockDays <= state.MaxLockDays && locking.Enabled {
		settings.LockDays = had.LockDays
		notes = append(notes, fmt.Sprintf("new points will be locked as before, with --lock-days %d", had.LockDays))
	}
	if settings.ReadOnly {
		return nil
	}
	return notes
}

func noRepository(where string) error {
	hint := "there is no synvirt/v1/repository.json in it"
	if strings.Contains(where, "/synvirt") {
		hint += "; give the folder that holds the synvirt folder"
	}
	return events.Errorf(events.CodeRepositoryNotFound, "%s holds no repository: %s", where, hint)
}

// unreachable is a failure before anything was written.
func unreachable(settings events.Repository, err error) error {
	return events.AsError(fmt.Errorf("%s: %w", settings.Location, err), events.CodeRepositoryUnavailable)
}

func unwritable(settings events.Repository, err error) error {
	return events.Errorf(events.CodeTransferFailed, "%s: %w", settings.Location, err)
}
