// Package digest computes SHA-256 beside other work. Hashing is the slowest
// step of a transfer, so it gets a goroutine that does nothing else.
package digest

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"sync"
)

const (
	chunkBytes = 1 << 20
	// chunks is how many may be between the source and the consumer.
	chunks = 8
)

type buffer = [chunkBytes]byte

var buffers = sync.Pool{New: func() any { return new(buffer) }}

// chunk is bytes of the source, and what ended it if they are the last.
type chunk struct {
	buffer *buffer
	data   []byte
	err    error
}

// Reader reads ahead from a source on one goroutine, hashes on another, and
// hands over the same memory to its consumer.
type Reader struct {
	hashed <-chan chunk
	// room holds a token for each chunk in flight.
	room    chan struct{}
	closed  chan struct{}
	current chunk

	size int64
	sum  string
}

// NewReader starts reading source. A read that is blocked when the Reader is
// closed goes on until the source itself is closed.
func NewReader(source io.Reader) *Reader {
	read, hashed := make(chan chunk, chunks), make(chan chunk, chunks)
	r := &Reader{hashed: hashed, room: make(chan struct{}, chunks), closed: make(chan struct{})}
	go r.fill(source, read)
	go r.hash(read, hashed)
	return r
}

func (r *Reader) fill(source io.Reader, read chan<- chunk) {
	defer close(read)
	for next := (chunk{}); next.err == nil; {
		select {
		case r.room <- struct{}{}:
		case <-r.closed:
			return
		}
		next = chunk{buffer: buffers.Get().(*buffer)} //nolint:forcetypeassert // the pool holds nothing else
		filled := 0
		for filled < chunkBytes && next.err == nil {
			var n int
			n, next.err = source.Read(next.buffer[filled:])
			filled += n
		}
		next.data = next.buffer[:filled]
		read <- next
	}
}

func (r *Reader) hash(read <-chan chunk, hashed chan<- chunk) {
	hash := sha256.New()
	for next := range read {
		hash.Write(next.data)
		r.size += int64(len(next.data))
		if errors.Is(next.err, io.EOF) {
			r.sum = hex.EncodeToString(hash.Sum(nil))
		}
		hashed <- next
	}
}

// Wait blocks until there are bytes to read. If there will be none it returns
// [io.EOF] or the source's error.
func (r *Reader) Wait() error {
	for len(r.current.data) == 0 {
		if r.current.buffer != nil {
			buffers.Put(r.current.buffer)
			r.current.buffer = nil
			<-r.room
		}
		if r.current.err != nil {
			return r.current.err
		}
		select {
		case r.current = <-r.hashed:
		case <-r.closed:
			return io.ErrClosedPipe
		}
	}
	return nil
}

// Next returns up to limit bytes, which are valid until the next call.
func (r *Reader) Next(limit int64) ([]byte, error) {
	if err := r.Wait(); err != nil {
		return nil, err
	}
	n := min(limit, int64(len(r.current.data)))
	data := r.current.data[:n]
	r.current.data = r.current.data[n:]
	return data, nil
}

func (r *Reader) Read(p []byte) (int, error) {
	data, err := r.Next(int64(len(p)))
	return copy(p, data), err
}

// WriteTo writes the rest of the source without copying it.
func (r *Reader) WriteTo(w io.Writer) (int64, error) { return writeAll(w, r.Next) }

// Sum returns the source's length and digest, once it has been read to [io.EOF].
func (r *Reader) Sum() (size int64, sha256Hex string) { return r.size, r.sum }

// Close stops reading ahead. Call it once.
func (r *Reader) Close() { close(r.closed) }
