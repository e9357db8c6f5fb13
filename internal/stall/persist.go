package stall

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v7"

	"github.com/synvault/synvault/pkg/events"
)

// Persist repeats a step through an outage, until the context's deadline. An
// error with a code is one that waiting will not cure.
func Persist[T any](ctx context.Context, step func() (T, error)) (T, error) {
	pace := backoff.NewExponentialBackOff()
	pace.InitialInterval, pace.MaxInterval = 50*time.Millisecond, 3*time.Second
	value, err := backoff.Retry(ctx, func() (T, error) {
		value, err := step()
		switch {
		case err == nil:
			Touch(ctx)
		case events.CodeOf(err) != "":
			err = backoff.Permanent(err)
		default:
			Setback(ctx, err.Error())
		}
		return value, err
	}, backoff.WithBackOff(pace), backoff.WithMaxElapsedTime(0))
	return value, backoff.LastError(err)
}
