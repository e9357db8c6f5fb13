package transfer

import (
	"context"
	"io"
	"sync/atomic"

	"github.com/synvault/synvault/internal/bus"
	"github.com/synvault/synvault/internal/stall"
)

// fetch is a segment that has been asked for, and how that turns out.
type fetch struct {
	segment bus.Segment
	outcome chan error
}

// receiver reads a stored stream out of staging as movers put it there.
type receiver struct {
	ctx     context.Context //nolint:containedctx // Read has no other way to get one
	session *Session
	window  window
	fetches chan fetch
	// waits counts the segments that the reader had to wait for.
	waits atomic.Int32

	current bus.Segment
	staged  io.ReadCloser
	// keep stops the staged reader from being closed when ctx ends.
	keep func() bool
}

// Receive returns the stored bytes of one link of a plan. Ending ctx frees the
// reader. The caller checks the digest.
func (s *Session) Receive(ctx context.Context, stream, link int, size int64) io.Reader {
	r := &receiver{ctx: ctx, session: s, window: s.newWindow(), fetches: make(chan fetch, s.staging.Settings.Window)}
	go r.ask(stream, link, size)
	return r
}

// A stream's segments start small, so that the reader has work at once, and each
// is twice the last. They stop at a size that stays in the cache, which only
// doubles, up to the full size, each time that they come too slowly.
const (
	firstFetch  = 4 << 20
	cachedFetch = 16 << 20
)

func (r *receiver) ask(stream, link int, size int64) {
	defer close(r.fetches)
	largest := func() int64 { // the first segment is always waited for
		return min(int64(cachedFetch)<<min(max(0, r.waits.Load()-1), 16), int64(r.session.staging.Settings.SegmentSize))
	}
	for offset, step := int64(0), int64(firstFetch); offset < size; offset, step = offset+step, min(2*step, largest()) {
		if r.window.enter(r.ctx) != nil {
			return
		}
		next := fetch{segment: r.session.newSegment(stream), outcome: make(chan error, 1)}
		next.segment.Link, next.segment.Offset, next.segment.Size = link, offset, min(step, size-offset)
		go func() { next.outcome <- r.session.deliver(r.ctx, next.segment) }()
		r.fetches <- next
	}
}

func (r *receiver) Read(p []byte) (int, error) {
	if r.staged == nil {
		if err := r.openNext(); err != nil {
			return 0, err
		}
	}
	n, err := r.staged.Read(p)
	if err == io.EOF { //nolint:errorlint // an error that wraps EOF is a failure, not the end
		err = r.finishCurrent()
	}
	return n, err
}

func (r *receiver) openNext() error {
	next, more := <-r.fetches
	if r.ctx.Err() != nil {
		return context.Cause(r.ctx)
	} else if !more {
		return io.EOF
	}
	if len(next.outcome) == 0 {
		r.waits.Add(1)
	}
	if err := <-next.outcome; err != nil {
		return err
	}
	staged, err := stall.Persist(r.ctx, func() (io.ReadCloser, error) { return r.session.staging.open(r.ctx, next.segment) })
	if err != nil {
		return err
	}
	r.current, r.staged = next.segment, staged
	r.keep = context.AfterFunc(r.ctx, func() { _ = staged.Close() })
	return nil
}

func (r *receiver) finishCurrent() error {
	if r.keep() {
		_ = r.staged.Close() // it was only read
	}
	r.staged = nil
	defer r.window.leave()
	return r.session.staging.remove(r.ctx, r.current)
}
