package mover

import (
	"context"
	"errors"

	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/internal/stall"
	"github.com/synvault/synvault/pkg/events"
)

// lasting gives a code to the store's errors that waiting will not cure. An
// error with no code is an outage.
func (r opened) lasting(err error) error {
	if events.CodeOf(err) != "" {
		return err
	}
	switch {
	case errors.Is(err, objectstore.ErrFull):
		return events.Errorf(events.CodeTransferFailed, "repository %s is full: %w", r.settings.Name, err)
	case errors.Is(err, objectstore.ErrDenied), errors.Is(err, objectstore.ErrNotFound),
		errors.Is(err, objectstore.ErrExists), errors.Is(err, objectstore.ErrLocked):
		return events.Errorf(events.CodeRepositoryUnavailable, "repository %s: %w", r.settings.Name, err)
	}
	return err
}

// persist repeats a step through an outage of the store, until the task's
// no-progress deadline.
func (r opened) persist[T any](ctx context.Context, step func() (T, error)) (T, error) {
	return stall.Persist(ctx, func() (T, error) {
		value, err := step()
		return value, r.lasting(err)
	})
}

// outage returns an error without its code, so that it is waited out.
func outage(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(err.Error())
}
