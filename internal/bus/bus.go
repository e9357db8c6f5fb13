// Package bus is everything that synvault does on NATS: the log with its one
// append, the inbox, the segment queue and the pulse, and the one loop that
// consumes them. No backup byte and no clear secret passes through it.
package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/synvault/synvault/internal/human"
	"github.com/synvault/synvault/pkg/events"
)

// The streams. Only the log is on disk: whoever waits on a message in another
// sends it again until it has had its effect.
const (
	LogStream     = "SYNVAULT_LOG"
	inboxStream   = "SYNVAULT_INBOX"
	segmentStream = "SYNVAULT_SEGMENTS"
	pulseStream   = "SYNVAULT_PULSE"
)

const (
	maxPayload = 8 * humanize.MiByte
	// requestLimit bounds one exchange with the server.
	requestLimit = 5 * time.Second
	// retryPause is the wait before something that failed is tried again.
	retryPause = 250 * time.Millisecond
)

// declare creates the streams, or brings their settings up to date.
func (b *Bus) declare(ctx context.Context) error {
	replicas := b.settings.Replicas
	bounded := func(name string, retention jetstream.RetentionPolicy, subjects ...string) jetstream.StreamConfig {
		return jetstream.StreamConfig{
			Name: name, Subjects: subjects, Retention: retention, Replicas: replicas,
			Storage: jetstream.MemoryStorage, Discard: jetstream.DiscardNew, MaxBytes: 64 * humanize.MiByte, MaxAge: time.Hour,
		}
	}
	log := jetstream.StreamConfig{
		Name: LogStream, Subjects: events.Subjects(), Replicas: replicas, Discard: jetstream.DiscardNew,
		RePublish: &jetstream.RePublish{Source: "*.*.*.*", Destination: "{{wildcard(1)}}.{{wildcard(2)}}"},
	}
	inbox := bounded(inboxStream, jetstream.WorkQueuePolicy, "report.*", events.RunCommandSubject)
	// Each segment has a subject of its own, so one that is offered again
	// while it still waits is not queued twice.
	segments := bounded(segmentStream, jetstream.WorkQueuePolicy, "segment.>")
	segments.MaxMsgsPerSubject, segments.DiscardNewPerSubject = 1, true
	pulse := bounded(pulseStream, jetstream.LimitsPolicy, "heartbeat.*.*", "progress.*.*")
	pulse.MaxMsgsPerSubject = 1

	for _, stream := range []jetstream.StreamConfig{log, inbox, segments, pulse} {
		if _, err := b.js.CreateOrUpdateStream(ctx, stream); err != nil {
			return fmt.Errorf("declare stream %s: %w", stream.Name, err)
		}
	}
	return nil
}

// publish sends a message that its sender repeats until it has had its effect,
// so only a message that can never be sent is an error.
func (b *Bus) publish[Body any](subject string, body Body) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	if err := b.conn.Publish(subject, data); errors.Is(err, nats.ErrMaxPayload) {
		return tooLarge(subject, len(data))
	}
	return nil
}

func tooLarge(subject string, bytes int) error {
	return events.Errorf(events.CodeInvalid, "a message for %s is %s, more than the NATS server's max_payload",
		subject, human.Size(bytes))
}

// pause waits before a retry, and returns the context's error if that ends first.
func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(retryPause):
		return nil
	}
}
