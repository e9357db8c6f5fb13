package driver

import (
	"context"
	"io"

	"github.com/synvault/synvault/internal/source"
)

const (
	// Starting the program behind a stream of up to smallStream bytes takes
	// about as long as reading it, so streamsAhead start meanwhile.
	smallStream  = 16 << 20
	streamsAhead = 3
)

// opener opens a capture's streams in order.
type opener struct {
	ctx     context.Context //nolint:containedctx // every stream is opened under it
	capture source.Capture
	// taken counts the streams handed out, and ahead holds those that follow.
	taken int
	ahead []chan opened
}

type opened struct {
	stream io.ReadCloser
	err    error
}

func openAhead(ctx context.Context, capture source.Capture) *opener {
	return &opener{ctx: ctx, capture: capture}
}

// next returns the next stream, for the caller to close.
func (o *opener) next() (io.ReadCloser, error) {
	streams := o.capture.Snapshot.Streams
	for i := o.taken + len(o.ahead); i < len(streams) && i <= o.taken+streamsAhead; i++ {
		if i > o.taken && streams[i-1].EstimatedBytes > smallStream {
			break
		}
		outcome := make(chan opened, 1)
		o.ahead = append(o.ahead, outcome)
		go func() {
			stream, err := o.capture.Open(o.ctx, i)
			outcome <- opened{stream, err}
		}()
	}
	first := <-o.ahead[0]
	o.taken, o.ahead = o.taken+1, o.ahead[1:]
	return first.stream, first.err
}

// close ends the streams that were opened in vain.
func (o *opener) close() {
	for _, outcome := range o.ahead {
		if unread := <-outcome; unread.err == nil {
			_ = unread.stream.Close() // nothing was read
		}
	}
}
