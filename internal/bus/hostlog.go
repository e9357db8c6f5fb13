package bus

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/synvault/synvault/internal/replica"
	"github.com/synvault/synvault/pkg/events"
)

var (
	errLogReplaced = errors.New("the log no longer holds the last event that this process saw; start it again to catch up")
	errGap         = errors.New("an event was lost on its way")
)

// hostLog returns the filter for the events addressed to one host.
func hostLog(host events.Host) string { return "*.*." + string(host) + ".*" }

// confinement is how a host with its own login reads the log: through the one
// consumer that was made for it. It may wind that back, and ask nothing else.
type confinement struct {
	consumer string
	// wound is set once the consumer has been wound back for this process.
	wound atomic.Bool
}

// OpenHostLog opens the fold of a host that logged in with its own key. The fold
// starts afresh, since the host cannot check an old one against the log.
func (b *Bus) OpenHostLog(dir string, host events.Host) (*Log, error) {
	fold, err := replica.Open(dir, hostLog(host), func(replica.Position) (bool, error) { return false, nil }, b.logger)
	if err != nil {
		return nil, err
	}
	confined := &confinement{consumer: string(host.Owner())}
	return &Log{bus: b, replica: fold, confined: confined}, nil
}

// followConfined folds the host's events in order. After a break it winds back
// to the last one folded, and so finds out if the log has been replaced.
func (l *Log) followConfined(ctx context.Context) error {
	var last replica.Entry
	var delivered uint64
	var batch []replica.Entry
	subscribe := func(ctx context.Context) (jetstream.Consumer, error) {
		if err := l.windBack(ctx, last.Sequence); err != nil {
			return nil, err
		}
		delivered, batch = 0, nil
		l.confined.wound.Store(true)
		return l.bus.js.Consumer(ctx, LogStream, l.confined.consumer)
	}
	return l.bus.consume(ctx, subscribe, bulkPull, func(message jetstream.Msg) error {
		entry, metadata, err := l.bus.entry(message)
		if err != nil {
			return err
		}
		switch delivered++; {
		case metadata.Sequence.Consumer != delivered || metadata.NumDelivered > 1:
			return transient{errGap}
		case delivered > 1 || last.Sequence == 0:
			batch = append(batch, entry)
		case entry.Event.ID != last.Event.ID:
			return errLogReplaced
		}
		if metadata.NumPending > 0 && len(batch) < bulkPull {
			return nil
		}
		if len(batch) > 0 {
			if err := l.replica.Fold(batch); err != nil {
				return err
			}
			last, batch = entry, nil
		}
		l.bus.finish(message, nil)
		return nil
	})
}

// windBack makes the host's consumer start again at the last event folded, if any.
func (l *Log) windBack(ctx context.Context, folded uint64) error {
	reset, err := l.bus.js.ResetConsumerToSequence(ctx, LogStream, l.confined.consumer, max(1, folded))
	if err != nil {
		return err
	}
	// A pull that a lost connection left behind may have taken the events already.
	if folded > 0 && reset.NumPending == 0 && reset.NumAckPending == 0 {
		return fatal{errLogReplaced}
	}
	return nil
}

// catchUpPoll is how often a host asks whether its consumer has more for it.
const catchUpPoll = 20 * time.Millisecond

// catchUpConfined relies on events being acknowledged only once they are folded.
func (l *Log) catchUpConfined(ctx context.Context) error {
	for {
		wound := l.confined.wound.Load()
		bounded, cancel := context.WithTimeout(ctx, requestLimit)
		consumer, err := l.bus.js.Consumer(bounded, LogStream, l.confined.consumer)
		cancel()
		if err == nil && wound && consumer.CachedInfo().NumPending == 0 && consumer.CachedInfo().NumAckPending == 0 {
			return nil
		}
		wait := catchUpPoll
		if err != nil {
			l.bus.logger.Warn("cannot read this host's events; is its name that of its login?", "error", err)
			wait = repeatAfter
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
