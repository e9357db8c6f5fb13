package repository

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/synvault/synvault/internal/digest"
	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/pkg/events"
)

// PieceFile returns the name of a stream's piece: the file, then file.1 and so on.
func PieceFile(file string, piece int) string {
	if piece == 0 {
		return file
	}
	return fmt.Sprintf("%s.%d", file, piece)
}

func pieceRef(job events.JobID, run events.TaskID, piece events.Piece) objectstore.Ref {
	return objectstore.Ref{Key: FilePath(job, run, piece.File), Version: piece.Version}
}

// CheckDigest compares a stream that was read to its end with its manifest.
func CheckDigest(job events.JobID, link events.Link, read *digest.Reader) error {
	if size, sum := read.Sum(); size != link.Stream.Bytes || sum != link.Stream.SHA256 {
		return damaged(link.RunID, "%s is damaged: its SHA-256 is not the one in its manifest", FilePath(job, link.RunID, link.Stream.File))
	}
	return nil
}

// OpenStream reads a stretch of a stream's stored bytes, across its pieces. A
// piece that is missing or short is a [*Fault]. Ending ctx frees the reader.
func (r Repository) OpenStream(ctx context.Context, job events.JobID, link events.Link, offset, length int64) io.Reader {
	var stretches []io.Reader
	for _, piece := range link.Stream.Pieces {
		if take := min(length, piece.Bytes-offset); take > 0 {
			ref, from := pieceRef(job, link.RunID, piece), offset
			stretches = append(stretches, &stretch{run: link.RunID, key: ref.Key, left: take, open: func() (io.Reader, error) {
				object, err := r.Store.Open(ctx, ref, from, take)
				if err == nil {
					context.AfterFunc(ctx, func() { _ = object.Close() })
				}
				return object, err
			}})
			length -= take
		}
		offset = max(0, offset-piece.Bytes)
	}
	return io.MultiReader(stretches...)
}

// stretch is part of one piece, opened when first read.
type stretch struct {
	run    events.TaskID
	key    string
	left   int64
	open   func() (io.Reader, error)
	object io.Reader
}

func (s *stretch) Read(p []byte) (n int, err error) {
	if s.object == nil {
		object, err := s.open()
		if errors.Is(err, objectstore.ErrNotFound) {
			return 0, damaged(s.run, "%s is missing", s.key)
		} else if err != nil {
			return 0, err
		}
		s.object = object
	}
	n, err = s.object.Read(p)
	if s.left -= int64(n); errors.Is(err, io.EOF) && s.left > 0 {
		err = damaged(s.run, "%s is shorter than its manifest says", s.key)
	}
	return n, err
}

// ReadStream gives consume a stream's stored bytes and checks them against the
// manifest. watch wraps the bytes as they come from the store.
func (r Repository) ReadStream(ctx context.Context, job events.JobID, link events.Link, watch func(io.Reader) io.Reader, consume func(io.Reader) error) error {
	if err := r.CheckFiles(ctx, job, link); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	hashed := digest.NewReader(watch(r.OpenStream(ctx, job, link, 0, link.Stream.Bytes)))
	defer hashed.Close()
	if err := consume(hashed); err != nil {
		return err
	}
	if _, err := hashed.WriteTo(io.Discard); err != nil {
		return err
	}
	return CheckDigest(job, link, hashed)
}

// WriteStream stores all of source as a file of a run, in pieces of pieceBytes.
func (r Repository) WriteStream(ctx context.Context, job events.JobID, run events.TaskID, file string, pieceBytes int64, source io.Reader) (events.Stored, error) {
	hashed := digest.NewReader(source)
	defer hashed.Close()
	stored := events.Stored{File: file}
	for {
		piece := events.Piece{File: PieceFile(file, len(stored.Pieces))}
		object, err := r.Store.Create(ctx, FilePath(job, run, piece.File), hashed.Limit(pieceBytes))
		if err != nil {
			return stored, err
		}
		piece.Bytes, piece.Version = object.Size, object.Version
		stored.Pieces = append(stored.Pieces, piece)
		if err := hashed.Wait(); errors.Is(err, io.EOF) {
			stored.Bytes, stored.SHA256 = hashed.Sum()
			return stored, nil
		} else if err != nil {
			return stored, err
		}
	}
}
