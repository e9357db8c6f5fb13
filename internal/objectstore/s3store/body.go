package s3store

import (
	"crypto/md5"
	"encoding/base64"
	"errors"
	"io"
	"sync"

	"github.com/synvault/synvault/internal/objectstore"
)

const hashBufferBytes = 128 << 10

// contentMD5 returns the one checksum that every S3 server understands, and
// that a bucket with Object Lock insists on.
func contentMD5(r io.Reader) (*string, error) {
	hash := md5.New()
	_, err := io.CopyBuffer(hash, r, make([]byte, hashBufferBytes))
	return new(base64.StdEncoding.EncodeToString(hash.Sum(nil))), err
}

func hashPart(part objectstore.Part) (*string, error) {
	open := part.Preview
	if open == nil {
		open = part.Open
	}
	r, err := open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return contentMD5(part.Exactly(r))
}

// partBody is a part as a request's body. The SDK seeks in it to find its
// length and to start again, which opens the part anew.
type partBody struct {
	part objectstore.Part

	// The transport may still be reading when a request has failed.
	mu       sync.Mutex
	position int64
	source   io.Closer
	reader   io.Reader
	err      error
}

func (b *partBody) Read(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.err != nil {
		return 0, b.err
	}
	if b.reader == nil {
		source, err := b.part.Open()
		if b.err = err; err != nil {
			return 0, err
		}
		b.source, b.reader = source, b.part.Exactly(source)
	}
	n, err := b.reader.Read(p)
	if b.position += int64(n); err != io.EOF {
		b.err = err
	}
	return n, err
}

func (b *partBody) Seek(offset int64, whence int) (int64, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case offset != 0:
		return 0, errors.ErrUnsupported
	case whence == io.SeekStart:
		b.release()
		b.position, b.err = 0, nil
	case whence == io.SeekEnd:
		b.position = b.part.Size
	}
	return b.position, nil
}

// finish closes the part for good, and returns its failure if it had one.
func (b *partBody) finish() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.release()
	err := b.err
	b.err = io.ErrClosedPipe
	return err
}

func (b *partBody) release() {
	if b.source != nil {
		_ = b.source.Close() // it was only read
		b.source, b.reader = nil, nil
	}
}
