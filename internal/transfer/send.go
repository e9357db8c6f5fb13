package transfer

import (
	"context"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/synvault/synvault/internal/digest"
	"github.com/synvault/synvault/pkg/events"
)

// Sender sends a run's streams, one after another. The last segments of one are
// still on their way while the next is read.
type Sender struct {
	session *Session
	window  window
	group   *errgroup.Group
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
		if err := hashed.Wait(); err == io.EOF {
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
	if err := staging.Fill(ctx, segment, section); err != nil {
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
		return staging.Store.Remove(ctx, key(segment))
	})
	return done, nil
}
