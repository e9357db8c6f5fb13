package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/time/rate"

	"github.com/synvault/synvault/internal/state"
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

// Receipt is a mover's word on a segment.
type Receipt struct {
	Serial int  `json:"serial"`
	Done   bool `json:"done,omitempty"`
	// Read is how many bytes the mover has read in this try.
	Read int64 `json:"read,omitempty"`
	// Setback is a failure after which a mover will try again.
	Setback string `json:"setback,omitempty"`
	// Error is one that ends the transfer.
	Error *events.Error `json:"error,omitempty"`
}

// Queue holds the segments of one kind of task for one repository. So a restore
// never waits behind a backup, nor one repository behind another.
type Queue struct {
	Repository events.RepositoryID
	Noun       events.TaskKind
}

// QueueOf returns the queue for a transfer's segments.
func QueueOf(task state.Task) Queue { return Queue{Repository: task.RepositoryID, Noun: task.Noun} }

// Offer queues a segment, unless it is queued.
func (b *Bus) Offer(queue Queue, segment Segment) error {
	return b.publish(fmt.Sprintf("segment.%s.%s.%s.%s.%d", segment.Host, queue.Repository, queue.Noun, segment.Task, segment.Serial), segment)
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

// SegmentHandler moves one segment, telling moving the length of each read. An
// error with a code ends the transfer; after any other the segment comes again.
type SegmentHandler func(segment Segment, moving func(n int)) error

const (
	// lanes is how many segments of one queue a mover takes at once.
	lanes = 4
	// movingEvery is how often a mover says that a segment is still moving.
	movingEvery = time.Second
	moversGroup = "movers"
)

// ServeSegments starts to take a queue's segments, until ctx ends. One that has
// not moved for as long as patience goes to another mover as well.
func (b *Bus) ServeSegments(ctx context.Context, queue Queue, patience time.Duration, handle SegmentHandler) {
	subscribe := func(ctx context.Context) (jetstream.Consumer, error) {
		return b.js.CreateOrUpdateConsumer(ctx, segmentStream, jetstream.ConsumerConfig{
			Durable:        fmt.Sprintf("%s-%s", queue.Noun, queue.Repository),
			FilterSubject:  fmt.Sprintf("segment.*.%s.%s.*.*", queue.Repository, queue.Noun),
			AckPolicy:      jetstream.AckExplicitPolicy,
			AckWait:        max(patience, 3*movingEvery),
			PriorityPolicy: jetstream.PriorityPolicyPrioritized,
			PriorityGroups: []string{moversGroup},
		})
	}
	take := func(message jetstream.Msg) error {
		b.serveSegment(message, handle)
		return nil
	}
	// Every mover's first lane is served before anyone's second, so that a
	// stream's few segments spread over all of them.
	for lane := range lanes {
		go func() {
			_ = b.consume(ctx, subscribe, 1, take, jetstream.PullPriorityGroup(moversGroup), jetstream.PullPrioritized(lane)) // take never fails
		}()
	}
}

func (b *Bus) serveSegment(message jetstream.Msg, handle SegmentHandler) {
	segment := Segment{Host: events.Host(strings.Split(message.Subject(), ".")[1])}
	if err := json.Unmarshal(message.Data(), &segment); err != nil || !events.IsToken(segment.Task) {
		b.park(message, errors.Join(errors.New("not a segment"), err))
		b.finish(message, nil)
		return
	}
	tell := func(receipt Receipt) {
		receipt.Serial = segment.Serial
		_ = b.publish(receiptSubject(segment.Host, segment.Task), receipt) // the host asks again
	}

	var read atomic.Int64
	pace := rate.Sometimes{Interval: movingEvery}
	err := handle(segment, func(n int) {
		total := read.Add(int64(n))
		pace.Do(func() {
			_ = message.InProgress() // at worst another mover writes the same bytes
			tell(Receipt{Read: total})
		})
	})
	switch {
	case err == nil:
		tell(Receipt{Done: true})
	case events.CodeOf(err) != "":
		tell(Receipt{Error: events.AsError(err, "")})
		err = nil
	default:
		tell(Receipt{Read: read.Load(), Setback: err.Error()})
	}
	b.finish(message, err)
}
