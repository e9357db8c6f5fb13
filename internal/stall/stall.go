// Package stall ends work that has stopped making progress. The deadline rides
// in the context, so that any depth of code can say that it is getting on.
package stall

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/synvault/synvault/pkg/events"
)

type key struct{}

type deadline struct {
	limit time.Duration

	mu      sync.Mutex
	timer   *time.Timer
	pauses  int
	setback string
}

// Watch returns a context that is cancelled, with [events.CodeStalled] as its
// cause, once the limit passes with no [Touch].
func Watch(parent context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	d := &deadline{limit: limit}
	ctx, cancel := context.WithCancelCause(context.WithValue(parent, key{}, d))
	d.timer = time.AfterFunc(limit, func() { cancel(d.cause()) })
	return ctx, func() {
		cancel(nil)
		d.timer.Stop()
	}
}

func (d *deadline) cause() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.setback != "" {
		return events.Errorf(events.CodeStalled, "no progress for %s: %s", d.limit, d.setback)
	}
	return events.Errorf(events.CodeStalled, "no progress for %s", d.limit)
}

// change runs edit on the context's deadline, if it has one.
func change(ctx context.Context, edit func(*deadline)) {
	if d, watched := ctx.Value(key{}).(*deadline); watched {
		d.mu.Lock()
		defer d.mu.Unlock()
		edit(d)
	}
}

// Touch records progress.
func Touch(ctx context.Context) {
	change(ctx, func(d *deadline) {
		d.setback = ""
		if d.pauses == 0 {
			d.timer.Reset(d.limit)
		}
	})
}

// Setback records what is in the way, to be named if the deadline passes.
func Setback(ctx context.Context, what string) {
	change(ctx, func(d *deadline) { d.setback = what })
}

// Pause suspends the deadline, for a wait that has its own.
func Pause(ctx context.Context) (resume func()) {
	change(ctx, func(d *deadline) {
		d.pauses++
		d.timer.Stop()
	})
	return func() {
		change(ctx, func(d *deadline) { d.pauses-- })
		Touch(ctx)
	}
}

// Reader counts each read from r as progress, and tells seen its length. It
// stops reading when ctx ends.
func Reader(ctx context.Context, r io.Reader, seen func(n int)) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		if ctx.Err() != nil {
			return 0, context.Cause(ctx)
		}
		n, err := r.Read(p)
		if n > 0 {
			Touch(ctx)
			seen(n)
		}
		return n, err
	})
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
