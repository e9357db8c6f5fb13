package s3store

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"

	"github.com/synvault/synvault/internal/objectstore"
)

const (
	// writerField is the metadata by which a write whose answer was lost knows
	// its own object.
	writerField = "synvault-write"

	// An object of unknown length goes through memory in parts of this size,
	// the least that S3 takes.
	bufferedPartBytes = 5 << 20
	bufferedParts     = 3
)

var partBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Create implements [objectstore.Writer].
func (s *Store) Create(ctx context.Context, key string, r io.Reader) (objectstore.Object, error) {
	if err := objectstore.CheckKey(key); err != nil {
		return objectstore.Object{}, err
	}
	first, err := readPart(r)
	if err != nil {
		return objectstore.Object{}, err
	}
	if first.Len() == bufferedPartBytes {
		return s.createInParts(ctx, key, first, r)
	}
	writer := rand.Text()
	return s.publish(ctx, key, writer, int64(first.Len()), func(ifNoneMatch *string) (*string, error) {
		return s.put(ctx, key, first.Bytes(), writer, ifNoneMatch)
	})
}

// Replace implements [objectstore.Writer].
func (s *Store) Replace(ctx context.Context, key string, data []byte) error {
	_, err := s.put(ctx, key, data, rand.Text(), nil)
	return err
}

func (s *Store) put(ctx context.Context, key string, data []byte, writer string, ifNoneMatch *string) (versionID *string, err error) {
	path, err := s.path(key)
	if err != nil {
		return nil, err
	}
	digest, err := contentMD5(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	mode, until := s.retention()
	stored, err := s.client.PutObject(ctx, &s3.PutObjectInput{
		Bucket: s.bucket, Key: path, Body: bytes.NewReader(data), ContentMD5: digest, IfNoneMatch: ifNoneMatch,
		Metadata: map[string]string{writerField: writer}, ObjectLockMode: mode, ObjectLockRetainUntilDate: until,
	}, unsignedBody)
	if err != nil {
		return nil, s.explain(err, "write", key)
	}
	return stored.VersionId, nil
}

// publish makes an object appear by calling write, unless its key is taken.
func (s *Store) publish(ctx context.Context, key, writer string, size int64, write func(ifNoneMatch *string) (versionID *string, err error)) (objectstore.Object, error) {
	// The condition alone is not enough: some servers ignore it, and it holds
	// for a key that a delete marker hides.
	if !s.vacant(ctx, key) {
		if object, err := s.writtenBy(ctx, key, writer); !errors.Is(err, objectstore.ErrNotFound) {
			return object, err
		}
	}
	versionID, err := write(new("*"))
	if statusOf(err) == http.StatusNotImplemented {
		versionID, err = write(nil)
	}
	switch {
	case errors.Is(err, objectstore.ErrExists), errors.Is(err, objectstore.ErrNotFound):
		// Either is the answer to a retry of a request that had worked.
		return s.writtenBy(ctx, key, writer)
	case err != nil:
		return objectstore.Object{}, err
	case realVersion(versionID) == "":
		return objectstore.Object{Key: key, Size: size}, nil
	default:
		// Only the server knows what retention it applied.
		return s.Stat(ctx, objectstore.Ref{Key: key, Version: *versionID})
	}
}

// vacant reports whether a key is sure to hold nothing, in one round trip where
// [Store.stat] takes two.
func (s *Store) vacant(ctx context.Context, key string) bool {
	var head errgroup.Group
	head.Go(func() error {
		_, err := s.statExactly(ctx, objectstore.Ref{Key: key})
		return err
	})
	doubtful := false
	for v, err := range s.versionsOf(ctx, key) {
		doubtful = doubtful || err != nil || !v.marker
	}
	return errors.Is(head.Wait(), objectstore.ErrNotFound) && !doubtful
}

// writtenBy returns the object at key if the given write made it.
func (s *Store) writtenBy(ctx context.Context, key, writer string) (objectstore.Object, error) {
	found, err := s.stat(ctx, objectstore.Ref{Key: key})
	if err == nil && found.writer != writer {
		return objectstore.Object{}, fmt.Errorf("%s %w", key, objectstore.ErrExists)
	}
	return found.Object, err
}

func (s *Store) createInParts(ctx context.Context, key string, first *bytes.Buffer, rest io.Reader) (object objectstore.Object, err error) {
	upload, err := s.Begin(ctx, key)
	if err != nil {
		return objectstore.Object{}, err
	}
	size, err := s.writeParts(ctx, upload, first, rest)
	if err == nil {
		object, err = s.Complete(ctx, upload, size)
	}
	if err != nil {
		return objectstore.Object{}, errors.Join(err, s.Abort(ctx, upload))
	}
	return object, nil
}

func (s *Store) writeParts(ctx context.Context, upload objectstore.Upload, next *bytes.Buffer, rest io.Reader) (size int64, err error) {
	writers, ctx := errgroup.WithContext(ctx)
	writers.SetLimit(bufferedParts)
	for index := 0; err == nil && next.Len() > 0; index++ {
		buffer := next
		part := objectstore.PartOf(index, size, buffer.Bytes())
		writers.Go(func() error {
			defer partBuffers.Put(buffer)
			return s.WritePart(ctx, upload, part)
		})
		if size += part.Size; part.Size < bufferedPartBytes || ctx.Err() != nil {
			err = context.Cause(ctx)
			break
		}
		next, err = readPart(rest)
	}
	if failed := writers.Wait(); failed != nil {
		return 0, failed
	}
	return size, err
}

// readPart returns a short part only at the end of r.
func readPart(r io.Reader) (*bytes.Buffer, error) {
	buffer := partBuffers.Get().(*bytes.Buffer)
	buffer.Reset()
	_, err := buffer.ReadFrom(io.LimitReader(r, bufferedPartBytes))
	return buffer, err
}
