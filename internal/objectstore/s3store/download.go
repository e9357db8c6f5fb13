package s3store

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/cenkalti/backoff/v7"

	"github.com/synvault/synvault/internal/objectstore"
)

// outageLimit is how long a download that has begun waits for its next byte.
const outageLimit = 5 * time.Minute

// Open implements [objectstore.Reader]. A download that breaks goes on from
// where it was.
func (s *Store) Open(ctx context.Context, ref objectstore.Ref, offset, length int64) (io.ReadCloser, error) {
	if length == 0 {
		_, err := s.Stat(ctx, ref)
		return http.NoBody, err
	}
	return s.resolve(ctx, ref, func(ctx context.Context, ref objectstore.Ref) (io.ReadCloser, error) {
		path, err := s.path(ref.Key)
		if err != nil {
			return nil, err
		}
		ctx, cancel := context.WithCancel(ctx)
		d := &download{
			ctx: ctx, cancel: cancel, store: s, key: ref.Key, offset: offset, left: length,
			input: s3.GetObjectInput{Bucket: s.bucket, Key: path, VersionId: optional(ref.Version)},
		}
		if err = d.request(); err == nil {
			return d, nil
		}
		cancel()
		if statusOf(err) == http.StatusRequestedRangeNotSatisfiable {
			return http.NoBody, nil
		}
		return nil, err
	})
}

type download struct {
	ctx    context.Context
	cancel context.CancelFunc
	store  *Store
	key    string
	input  s3.GetObjectInput

	offset int64
	// left is negative if the end is not known.
	left int64
	body io.ReadCloser
}

// request asks for the bytes that have not been read yet.
func (d *download) request() error {
	switch {
	case d.left > 0:
		d.input.Range = new(fmt.Sprintf("bytes=%d-%d", d.offset, d.offset+d.left-1))
	case d.offset > 0:
		d.input.Range = new(fmt.Sprintf("bytes=%d-", d.offset))
	}
	got, err := d.store.client.GetObject(d.ctx, &d.input)
	if statusOf(err) == http.StatusPreconditionFailed {
		return backoff.Permanent(fmt.Errorf("%s was replaced while it was being read", d.key))
	}
	if err != nil {
		return d.store.explain(err, "read", d.key)
	}
	if got.ContentRange == nil && (d.offset > 0 || d.left > 0 && aws.ToInt64(got.ContentLength) > d.left) {
		_ = got.Body.Close()
		return backoff.Permanent(fmt.Errorf("read %s: the server ignores requests for a range of bytes", d.key))
	}
	if got.ContentLength != nil {
		d.left = *got.ContentLength
	}
	// What follows a break must be of the same object.
	d.body, d.input.IfMatch = got.Body, got.ETag
	return nil
}

func (d *download) Read(p []byte) (int, error) {
	n, err := d.receive(p)
	if err == nil || err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure
		return n, err
	}
	pause := backoff.NewExponentialBackOff()
	pause.MaxInterval = 3 * time.Second
	n, err = backoff.Retry(d.ctx, func() (int, error) { return d.resume(p) }, backoff.WithBackOff(pause), backoff.WithMaxElapsedTime(outageLimit))
	return n, backoff.LastError(err)
}

// receive fails only if it has no bytes to give. A broken body stays broken,
// so the next call will find that out.
func (d *download) receive(p []byte) (int, error) {
	if d.left == 0 {
		return 0, io.EOF
	}
	n, err := d.body.Read(p)
	d.offset, d.left = d.offset+int64(n), d.left-int64(n)
	switch {
	case n > 0:
		return n, nil
	case err == io.EOF && d.left > 0:
		err = io.ErrUnexpectedEOF
	case err == nil || err == io.EOF:
		return 0, err
	}
	return 0, fmt.Errorf("the download of %s broke off: %v", d.key, err) //nolint:errorlint // callers take ErrUnexpectedEOF for a short object
}

func (d *download) resume(p []byte) (int, error) {
	_ = d.body.Close()
	if err := d.request(); err != nil {
		if status := statusOf(err); status/100 == 4 && status != http.StatusTooManyRequests {
			return 0, backoff.Permanent(err)
		}
		return 0, err
	}
	n, err := d.receive(p)
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure
		return 0, backoff.Permanent(err)
	}
	return n, err
}

// Close may be called during a Read, which it ends.
func (d *download) Close() error {
	d.cancel()
	return nil
}
