package repository

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/synvault/synvault/internal/codec"
	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/sendstream"
)

// VerifyStream reads a stream back and checks its SHA-256. In the same pass it
// checks a send stream's own sums and GUIDs, unless that takes a key. A stream
// that passes the first check and is beyond the second gives an error that is
// [sendstream.ErrUnsupported], and no [*Fault].
func (r Repository) VerifyStream(ctx context.Context, job events.JobID, link events.Link, watch func(io.Reader) io.Reader) error {
	if link.Stream.GUID == "" || link.Encoding.Encrypted() {
		return r.ReadStream(ctx, job, link, watch, func(io.Reader) error { return nil })
	}
	var header sendstream.Header
	var flaw error
	// The store's errors and the SHA-256 speak first, so the pass goes on past a flaw.
	err := r.ReadStream(ctx, job, link, watch, func(stored io.Reader) error {
		header, flaw = checkSendStream(stored, link.Encoding)
		return nil
	})
	switch file := FilePath(job, link.RunID, link.Stream.File); {
	case err != nil:
		return err
	case errors.Is(flaw, sendstream.ErrDamaged), events.CodeOf(flaw) == events.CodeDamaged:
		return damaged(link.RunID, "%s was stored as it is, but %v", file, flaw)
	case flaw != nil:
		return fmt.Errorf("%s: %w", file, flaw)
	}
	return CheckHeader(job, link, header)
}

func checkSendStream(stored io.Reader, encoding events.Encoding) (sendstream.Header, error) {
	plain, err := codec.Decode(stored, encoding, nil)
	if err != nil {
		return sendstream.Header{}, err
	}
	defer plain.Close()
	return sendstream.Check(plain)
}

// CheckBases checks that parent holds the snapshot that each of the manifest's
// incremental streams builds on.
func (m Manifest) CheckBases(parent Manifest) error {
	held := map[string]bool{}
	for _, stream := range parent.Streams {
		held[stream.GUID] = true
	}
	for _, stream := range m.Streams {
		if stream.FromGUID != "" && !held[stream.FromGUID] {
			return damaged(m.RunID, "%s has the base GUID %s, which its parent point does not hold", FilePath(m.JobID, m.RunID, stream.File), stream.FromGUID)
		}
	}
	return nil
}

// CheckHeader compares what a send stream says of itself with its manifest.
// Chains are resolved from manifests, so this is what ties them to the bytes.
func CheckHeader(job events.JobID, link events.Link, header sendstream.Header) error {
	file, stream := FilePath(job, link.RunID, link.Stream.File), link.Stream
	switch {
	case header.GUID.String() != stream.GUID:
		return damaged(link.RunID, "%s holds the snapshot with GUID %q where its manifest says %q", file, header.GUID, stream.GUID)
	case header.FromGUID.String() != stream.FromGUID:
		return damaged(link.RunID, "%s has the base GUID %q where its manifest says %q", file, header.FromGUID, stream.FromGUID)
	}
	return nil
}
