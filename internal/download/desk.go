// Package download hands a restore to the client that asked for it. The catalog
// plays the host's part, so a download is checked like any other restore.
package download

import (
	"context"
	"sync"

	"github.com/synvault/synvault/internal/source"
	"github.com/synvault/synvault/pkg/events"
)

// Desk is the [source.Target] at which restores meet their clients.
type Desk struct {
	waiting sync.Map // events.TaskID to *client
}

// client is one that waits for a restore.
type client struct {
	restores chan Handover
	gone     chan struct{}
}

// Handover is a restore that is ready to read.
type Handover struct {
	// Context ends if the restore is cancelled or stalls.
	Context context.Context
	Restore source.Restore
	// Done takes the outcome.
	Done chan<- error
}

// Expect registers a client before its restore is requested. Call leave after.
func (d *Desk) Expect(id events.TaskID) (restore <-chan Handover, leave func()) {
	waiter := &client{restores: make(chan Handover), gone: make(chan struct{})}
	d.waiting.Store(id, waiter)
	return waiter.restores, func() {
		d.waiting.Delete(id)
		close(waiter.gone)
	}
}

// Restore hands the restore to its client, and waits for the outcome.
func (d *Desk) Restore(ctx context.Context, restore source.Restore) (events.Result, error) {
	waiting, _ := d.waiting.Load(restore.ID)
	if waiter, found := waiting.(*client); found {
		done := make(chan error, 1)
		select {
		case waiter.restores <- Handover{Context: ctx, Restore: restore, Done: done}:
			return events.Result{}, <-done
		case <-waiter.gone:
		}
	}
	return events.Result{}, events.Errorf(events.CodeInterrupted, "the client that asked for the download has gone")
}

// Discard has nothing to do.
func (*Desk) Discard(context.Context, events.RestoreRequested) ([]string, error) { return nil, nil }
