package bus

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/synvault/synvault/internal/replica"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// JetStream's two ways to say that another event came first. A replicated
// stream gives the second while that event is still in flight.
const (
	wrongLastSequence         jetstream.ErrorCode = 10071
	wrongLastSequenceInFlight jetstream.ErrorCode = 10164
)

var errConflict = errors.New("another event came first")

// Execute decides a command and appends the outcome, if there is one. When it
// returns, the state shows it. This is the only way into the log.
func (l *Log) Execute(ctx context.Context, command state.Command) error {
	_, err := l.Decide(ctx, command)
	return err
}

// Decide is [Log.Execute] that also returns the event, or nil if there was
// nothing to add.
func (l *Log) Decide(ctx context.Context, command state.Command) (*events.Event, error) {
	var turn chan struct{}
	for current := false; ; current = true {
		event, head, err := l.decide(command)
		if event != nil && turn == nil {
			// Appends for one owner conflict, so within a process they take turns.
			shared, _ := l.turns.LoadOrStore(event.Owner, make(chan struct{}, 1))
			turn = shared.(chan struct{})
			seen := l.replica.Sequence()
			select {
			case turn <- struct{}{}:
				defer func() { <-turn }()
			case <-ctx.Done():
				return nil, events.Errorf(events.CodeUnavailable, "append %s to the log: %w", event.Payload.Kind(), context.Cause(ctx))
			}
			if l.replica.Sequence() != seen {
				event, head, err = l.decide(command)
			}
		}
		// The server checks an append, but only a current state can refuse.
		if event == nil && current {
			return nil, err
		}
		if event != nil {
			if head < l.first.Load() {
				head = 0 // all of the owner's events have been folded away
			}
			event.ID = uuid.NewString()
			sequence, err := l.append(ctx, *event, head)
			if err == nil {
				return event, l.reach(ctx, sequence)
			}
			if !errors.Is(err, errConflict) {
				return nil, err
			}
			if current {
				_, _ = l.info(ctx) // the start of the log may have moved; a failure only means another try
			}
		}
		if err := l.CatchUp(ctx); err != nil {
			return nil, err
		}
	}
}

// Rehearse returns the refusal that a command would meet now, and appends nothing.
func (l *Log) Rehearse(command state.Command) error {
	_, _, err := l.decide(command)
	return err
}

// decide also returns the sequence of the owner's last event.
func (l *Log) decide(command state.Command) (event *events.Event, head uint64, err error) {
	l.replica.Read(func(view replica.View) {
		if event, err = state.Decide(view.State, command, time.Now()); event != nil {
			head = view.Head(event.Owner)
		}
	})
	return event, head, err
}

// append adds an event if its owner's last one is still at head.
func (l *Log) append(ctx context.Context, event events.Event, head uint64) (uint64, error) {
	if !events.IsToken(event.Host) || !events.IsToken(event.Owner) {
		return 0, events.Errorf(events.CodeInvalid, "%q is not a valid subject", event.Subject())
	}
	body, err := json.Marshal(event)
	if err != nil {
		return 0, err
	}
	// Every writer must spell the filter in just this way, or a replicated
	// stream lets two of them through.
	owned := "*.*.*." + string(event.Owner)

	for unsure := false; ; unsure = true {
		bounded, cancel := context.WithTimeout(ctx, requestLimit)
		ack, err := l.bus.js.Publish(bounded, event.Subject(), body,
			jetstream.WithMsgID(event.ID), jetstream.WithExpectLastSequenceForSubject(head, owned))
		if unsure && isConflict(err) {
			ack, err = l.findOwn(bounded, event.ID, head, owned)
		}
		cancel()
		switch {
		case err == nil:
			return ack.Sequence, nil
		case isConflict(err):
			return 0, errConflict
		case errors.Is(err, nats.ErrMaxPayload):
			return 0, tooLarge(event.Subject(), len(body))
		case pause(ctx) != nil:
			return 0, events.Errorf(events.CodeUnavailable, "append %s to the log: %w", event.Payload.Kind(), err)
		}
	}
}

// findOwn says whether the event that came first is our own, from a try whose
// answer was lost.
func (l *Log) findOwn(ctx context.Context, id string, head uint64, owned string) (*jetstream.PubAck, error) {
	next, err := l.stream.GetMsg(ctx, head+1, jetstream.WithGetMsgSubject(owned))
	if err != nil {
		return nil, err
	}
	if next.Header.Get(jetstream.MsgIDHeader) != id {
		return nil, errConflict
	}
	return &jetstream.PubAck{Sequence: next.Sequence}, nil
}

func isConflict(err error) bool {
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok {
		return refusal.ErrorCode == wrongLastSequence || refusal.ErrorCode == wrongLastSequenceInFlight
	}
	return errors.Is(err, errConflict)
}
