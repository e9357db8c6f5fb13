package mover

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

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
func persist[T any](ctx context.Context, repo opened, step func() (T, error)) (T, error) {
	pace := backoff.NewExponentialBackOff()
	pace.InitialInterval, pace.MaxInterval = 50*time.Millisecond, 3*time.Second
	return backoff.Retry(ctx, func() (T, error) {
		value, err := step()
		switch err = repo.lasting(err); {
		case err == nil:
			stall.Touch(ctx)
		case events.CodeOf(err) != "":
			err = backoff.Permanent(err)
		default:
			stall.Setback(ctx, err.Error())
		}
		return value, err
	}, backoff.WithBackOff(pace), backoff.WithMaxElapsedTime(0))
}
