package bus

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// olderChecks is how often in a row the log must end before the fold does. A
// leader that has been deposed answers from its own copy for a while.
const olderChecks = 6

// Tend mends, at each interval until ctx ends, what the NATS client does not
// notice: a server that hangs or is cut off from its cluster, a last event that
// was lost on the way, and streams that a restart took out of memory.
func (l *Log) Tend(ctx context.Context, interval time.Duration) error {
	ticker := time.NewTicker(max(interval, time.Second))
	defer ticker.Stop()
	var foldedBefore, lastBefore uint64
	for older := 0; older < olderChecks; {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return nil
		}
		reconnects, folded := l.bus.conn.Stats().Reconnects, l.Sequence()
		last, err := l.examine(ctx)
		stuck := folded == foldedBefore && folded < lastBefore
		if (err != nil || stuck) && ctx.Err() == nil && l.bus.conn.IsConnected() && l.bus.conn.Stats().Reconnects == reconnects {
			// This moves on to the next server, and renews every subscription.
			l.bus.logger.Warn("reconnecting to NATS", "folded", folded, "last", lastBefore, "error", err)
			_ = l.bus.conn.ForceReconnect() // it fails only if the connection is closed
			last = 0
		} else if older++; err != nil || last >= folded {
			older = 0
		}
		foldedBefore, lastBefore = folded, last
	}
	return errLogReplaced
}

// examine declares the streams if they are gone, and returns the log's last sequence.
func (l *Log) examine(ctx context.Context) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	if l.confined != nil {
		// Its own consumer shows a host what it has lost, so any answer will do.
		folded := l.Sequence()
		_, err := l.bus.js.Consumer(ctx, LogStream, l.confined.consumer)
		return folded, err
	}
	// It is declared last.
	if _, err := l.bus.js.Stream(ctx, pulseStream); errors.Is(err, jetstream.ErrStreamNotFound) {
		if err := l.bus.declare(ctx); err != nil {
			return 0, err
		}
	}
	last, err := l.stream.GetLastMsgForSubject(ctx, wholeLog)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	return last.Sequence, nil
}
