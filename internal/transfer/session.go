package transfer

import (
	"context"
	"sync"
	"time"

	"github.com/synvault/synvault/internal/bus"
	"github.com/synvault/synvault/internal/stall"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// offerAgainAfter is how long a segment goes unreported before it is offered again.
const offerAgainAfter = 3 * time.Second

// Session is a host's side of one task's transfer.
type Session struct {
	staging Staging
	bus     *bus.Bus
	host    events.Host
	task    events.TaskID
	queue   bus.Queue
	// Close stops listening for receipts.
	Close func()

	mu      sync.Mutex
	serial  int
	waiting map[int]*offer
}

// offer is a segment that no mover has finished.
type offer struct {
	outcome chan error
	// furthest is the most that a mover has read in one try.
	furthest int64
}

// Begin opens a session. Receipts count as progress of ctx.
func (s Staging) Begin(ctx context.Context, b *bus.Bus, task state.Task) (*Session, error) {
	session := &Session{staging: s, bus: b, host: task.OnHost.Host, task: task.ID, queue: bus.QueueOf(task), waiting: map[int]*offer{}}
	var err error
	session.Close, err = b.Receipts(session.host, task.ID, func(receipt bus.Receipt) { session.receive(ctx, receipt) })
	return session, err
}

func (s *Session) receive(ctx context.Context, receipt bus.Receipt) {
	s.mu.Lock()
	defer s.mu.Unlock()
	offered, found := s.waiting[receipt.Serial]
	switch {
	case !found:
		return
	case receipt.Error != nil:
		delete(s.waiting, receipt.Serial)
		offered.outcome <- receipt.Error
	case receipt.Done:
		delete(s.waiting, receipt.Serial)
		stall.Touch(ctx)
		offered.outcome <- nil
	case receipt.Setback != "":
		stall.Setback(ctx, receipt.Setback)
	case receipt.Read > offered.furthest:
		// Reading the same bytes again, only to fail again, is no progress.
		stall.Touch(ctx)
	}
	offered.furthest = max(offered.furthest, receipt.Read)
}

// newSegment returns the task's next segment of a stream.
func (s *Session) newSegment(stream int) bus.Segment {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.serial++
	return bus.Segment{Host: s.host, Task: s.task, Serial: s.serial, Stream: stream}
}

// deliver offers a segment until a mover reports on it.
func (s *Session) deliver(ctx context.Context, segment bus.Segment) error {
	outcome := make(chan error, 1)
	s.mu.Lock()
	s.waiting[segment.Serial] = &offer{outcome: outcome}
	s.mu.Unlock()
	for {
		if err := s.bus.Offer(s.queue, segment); err != nil {
			return err
		}
		select {
		case err := <-outcome:
			return err
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(offerAgainAfter):
		}
	}
}

// window bounds how many segments are staged at once.
type window chan struct{}

func (s *Session) newWindow() window { return make(window, s.staging.Settings.Window) }

func (w window) enter(ctx context.Context) error {
	select {
	case w <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (w window) leave() { <-w }
