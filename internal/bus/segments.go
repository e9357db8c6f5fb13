package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/synvault/synvault/pkg/events"
)

// Segment asks a mover to move one stretch of a stream between staging and a
// repository. Its task says which way. It names no path.
type Segment struct {
	// Host is taken from the subject, not the body.
	Host events.Host   `json:"-"`
	Task events.TaskID `json:"task"`
	// Serial counts the task's segments, and names the staged object.
	Serial int `json:"serial"`
	// Stream indexes the snapshot's streams, and Link a restored one's chain.
	Stream int `json:"stream"`
	Link   int `json:"link,omitempty"`
	// Piece and Part place a backup's segment; Offset is then within the piece.
	Piece  int    `json:"piece,omitempty"`
	Part   int    `json:"part,omitempty"`
	Offset int64  `json:"offset"`
	Size   int64  `json:"size"`
	CRC32C uint32 `json:"crc32c,omitempty"`
}

// Receipt is a mover's word on a segment. With nothing set, bytes are moving.
type Receipt struct {
	Serial int  `json:"serial"`
	Done   bool `json:"done,omitempty"`
	// Setback is a failure after which the mover will try again.
	Setback string `json:"setback,omitempty"`
	// Error is one that ends the transfer.
	Error *events.Error `json:"error,omitempty"`
}

// Offer queues a segment for a repository's movers, unless it is queued.
func (b *Bus) Offer(repository events.RepositoryID, segment Segment) error {
	return publish(b, fmt.Sprintf("segment.%s.%s.%s.%d", segment.Host, repository, segment.Task, segment.Serial), segment)
}

// Receipts calls receive with each receipt for a task, until stop is called.
func (b *Bus) Receipts(host events.Host, task events.TaskID, receive func(Receipt)) (stop func(), err error) {
	subscription, err := b.conn.Subscribe(receiptSubject(host, task), func(message *nats.Msg) {
		var receipt Receipt
		if json.Unmarshal(message.Data, &receipt) == nil {
			receive(receipt)
		}
	})
	if err != nil {
		return nil, fmt.Errorf("subscribe to receipts: %w", err)
	}
	return func() { _ = subscription.Unsubscribe() }, nil // it fails only if the connection is closed
}

func receiptSubject(host events.Host, task events.TaskID) string {
	return "receipt." + string(host) + "." + string(task)
}

// SegmentHandler moves one segment, calling moving every few seconds for as
// long as bytes do. An error with a code ends the transfer; after any other the
// segment comes again.
type SegmentHandler func(ctx context.Context, segment Segment, moving func()) error

// ServeSegments takes a repository's segments one at a time until ctx ends.
func (b *Bus) ServeSegments(ctx context.Context, repository events.RepositoryID, handle SegmentHandler) {
	subscribe := b.queue(segmentStream, "repository-"+string(repository), "segment.*."+string(repository)+".*.*")
	_ = b.consume(ctx, subscribe, 1, func(message jetstream.Msg) error { // it fails only if this function does
		segment := Segment{Host: events.Host(strings.Split(message.Subject(), ".")[1])}
		if err := json.Unmarshal(message.Data(), &segment); err != nil || !events.IsToken(segment.Task) {
			b.park(message, errors.Join(errors.New("not a segment"), err))
			b.finish(message, nil)
			return nil
		}
		tell := func(receipt Receipt) {
			receipt.Serial = segment.Serial
			_ = publish(b, receiptSubject(segment.Host, segment.Task), receipt) // the host asks again
		}

		err := handle(ctx, segment, func() {
			_ = message.InProgress() // at worst another mover writes the same bytes
			tell(Receipt{})
		})
		switch {
		case ctx.Err() != nil:
			err = ctx.Err()
		case err == nil:
			tell(Receipt{Done: true})
		case events.CodeOf(err) != "":
			tell(Receipt{Error: events.AsError(err, "")})
			err = nil
		default:
			tell(Receipt{Setback: err.Error()})
		}
		b.finish(message, err)
		return nil
	})
}
