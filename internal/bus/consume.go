package bus

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// A consumer that misses two heartbeats is made again.
	pullHeartbeat = time.Second
	// ackWait is how soon the message of a dead worker goes to another.
	ackWait = 15 * time.Second
	// bulkPull is how far a reader of every message reads ahead.
	bulkPull = 2048
)

// subscription makes a consumer, at first and after each break.
type subscription func(context.Context) (jetstream.Consumer, error)

// fatal marks an error that trying again will not cure.
type fatal struct{ error }

func (f fatal) Unwrap() error { return f.error }

// transient marks a handler's error after which to subscribe again.
type transient struct{ error }

// consume hands messages to handle, one at a time, until ctx ends or handle
// fails. It outlasts outages, and consumers that the server has forgotten.
func (b *Bus) consume(ctx context.Context, subscribe subscription, readAhead int, handle func(jetstream.Msg) error, options ...jetstream.PullMessagesOpt) error {
	options = append(options, jetstream.PullMaxMessages(readAhead), jetstream.PullHeartbeat(pullHeartbeat))
	for {
		err := consumeUntilBreak(ctx, subscribe, options, handle)
		if _, isFatal := errors.AsType[fatal](err); isFatal {
			return err
		}
		if pause(ctx) != nil {
			return nil //nolint:nilerr // the context's end is how consuming ends
		}
		b.logger.Debug("subscribing again", "error", err)
	}
}

func consumeUntilBreak(ctx context.Context, subscribe subscription, options []jetstream.PullMessagesOpt, handle func(jetstream.Msg) error) error {
	bounded, cancel := context.WithTimeout(ctx, requestLimit)
	consumer, err := subscribe(bounded)
	cancel()
	if err != nil {
		return err
	}
	messages, err := consumer.Messages(options...)
	if err != nil {
		return err
	}
	defer messages.Stop()
	for {
		message, err := messages.Next(jetstream.NextContext(ctx))
		if err != nil {
			return err
		}
		if err := handle(message); err != nil {
			if _, again := errors.AsType[transient](err); again {
				return err
			}
			return fatal{err}
		}
	}
}

// queue subscribes to messages that workers share, each going to one of them.
func (b *Bus) queue(stream, name string, filters ...string) subscription {
	return func(ctx context.Context) (jetstream.Consumer, error) {
		return b.js.CreateOrUpdateConsumer(ctx, stream, jetstream.ConsumerConfig{
			Durable: name, FilterSubjects: filters, AckPolicy: jetstream.AckExplicitPolicy, AckWait: ackWait,
		})
	}
}

// everything subscribes to every message after a sequence, in order.
func (b *Bus) everything(stream string, after func() uint64) subscription {
	return func(ctx context.Context) (jetstream.Consumer, error) {
		return b.js.OrderedConsumer(ctx, stream, jetstream.OrderedConsumerConfig{
			DeliverPolicy: jetstream.DeliverByStartSequencePolicy,
			OptStartSeq:   after() + 1,
			// The library would go on trying after ctx has ended.
			MaxResetAttempts: 1,
		})
	}
}

// finish tells the server what became of a queued message. If that is lost the
// message comes again, and handlers are idempotent.
func (b *Bus) finish(message jetstream.Msg, err error) {
	if err == nil {
		err = message.Ack()
	} else {
		err = message.NakWithDelay(time.Second)
	}
	if err != nil {
		b.logger.Debug("acknowledge", "subject", message.Subject(), "error", err)
	}
}

// park says loudly that a message will not be acted on.
func (b *Bus) park(message jetstream.Msg, why error) {
	b.logger.Error("parked a message that cannot be handled", "subject", message.Subject(), "error", why)
}
