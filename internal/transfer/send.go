package transfer

import (
	"bytes"
	"context"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/synvault/synvault/internal/bus"
	"github.com/synvault/synvault/internal/digest"
	"github.com/synvault/synvault/internal/stall"
	"github.com/synvault/synvault/pkg/events"
)

// Sender sends a run's streams, one after another. The last segments of one are
// still on their way while the next is read.
type Sender struct {
	session *Session
	window  window
	group   *errgroup.Group
	// held is what has been read of the segment that is on its way to remote staging.
	held bytes.Buffer
}

// Send calls send with a Sender, and returns when all that it sent is durable
// or anything has failed. The context that send gets ends at the first failure.
func (s *Session) Send(ctx context.Context, send func(context.Context, *Sender) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return send(ctx, &Sender{session: s, window: s.newWindow(), group: group}) })
	return group.Wait()
}

// Stream stages all of r and returns. Once its segments are durable, durable is
// called with their size and digest.
func (s *Sender) Stream(ctx context.Context, stream int, r io.Reader, durable func(events.StreamSent) error) error {
	hashed := digest.NewReader(r)
	defer hashed.Close()

	// Even an empty stream has a segment, which makes its file.
	var reported []<-chan struct{}
	for more := true; more; {
		done, err := s.stage(ctx, stream, len(reported), hashed)
		if err != nil {
			return err
		}
		reported = append(reported, done)
		if err := hashed.Wait(); err == io.EOF { //nolint:errorlint // an error that wraps EOF is a failure, not the end
			more = false
		} else if err != nil {
			return err
		}
	}

	sent := events.StreamSent{Stream: stream, PieceBytes: s.session.staging.PieceBytes()}
	sent.Bytes, sent.SHA256 = hashed.Sum()
	s.group.Go(func() error {
		for _, done := range reported {
			select {
			case <-done:
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
		return durable(sent)
	})
	return nil
}

// PieceBytes returns the size at which a stream rolls over to its next object.
func (s Staging) PieceBytes() int64 {
	return int64(s.Settings.SegmentSize) * int64(s.Settings.SegmentsPerObject)
}

// stage writes a stream's next segment and offers it. The channel closes when
// the segment is durable.
func (s *Sender) stage(ctx context.Context, stream, index int, hashed *digest.Reader) (<-chan struct{}, error) {
	if err := s.window.enter(ctx); err != nil {
		return nil, err
	}
	staging := s.session.staging
	size, perPiece := int64(staging.Settings.SegmentSize), staging.Settings.SegmentsPerObject

	segment, section := s.session.newSegment(stream), hashed.Limit(size)
	if err := s.fill(ctx, segment, section, hashed); err != nil {
		return nil, err
	}
	segment.Piece, segment.Part = index/perPiece, index%perPiece
	segment.Offset, segment.Size, segment.CRC32C = int64(segment.Part)*size, section.Size, section.CRC32C

	done := make(chan struct{})
	s.group.Go(func() error {
		if err := s.session.deliver(ctx, segment); err != nil {
			return err
		}
		close(done)
		defer s.window.leave()
		return staging.remove(ctx, segment)
	})
	return done, nil
}

// fill stages a section of source. A source cannot be read twice, so what goes
// over a link is also held in memory until it has arrived.
func (s *Sender) fill(ctx context.Context, segment bus.Segment, section io.Reader, source *digest.Reader) error {
	staging := s.session.staging
	if !staging.remote() {
		return staging.Fill(ctx, segment, section)
	}
	s.held.Reset()
	s.held.Grow(int(staging.Settings.SegmentSize))
	_, err := stall.Persist(ctx, func() (struct{}, error) {
		err := staging.Fill(ctx, segment, io.MultiReader(bytes.NewReader(s.held.Bytes()), io.TeeReader(section, &s.held)))
		if err != nil {
			if failed := source.Wait(); failed != nil && failed != io.EOF { //nolint:errorlint // an error that wraps EOF is a failure, not the end
				err = events.AsError(failed, events.CodeTransferFailed)
			}
		}
		return struct{}{}, err
	})
	return err
}
