package codec

import (
	"context"
	"io"
	"sync"
)

// linkDepth is how many buffers a stage may be ahead of the next.
const linkDepth = 6

type buffer [256 << 10]byte

var buffers = sync.Pool{New: func() any { return new(buffer) }}

// chunk is a buffer whose first n bytes are in use.
type chunk struct {
	buffer *buffer
	n      int
}

// link is a buffered pipe from one stage to the next. Both ends fail once ctx
// has ended.
type link struct {
	ctx context.Context
	// A writer takes a token from room for each chunk that it will send to
	// full, and the reader gives it back, so neither send ever blocks.
	room chan struct{}
	full chan chunk

	filling chunk

	held   *buffer
	unread []byte
}

func newLink(ctx context.Context) *link {
	l := &link{ctx: ctx, room: make(chan struct{}, linkDepth), full: make(chan chunk, linkDepth)}
	for range linkDepth {
		l.room <- struct{}{}
	}
	return l
}

// space returns where the next bytes go. The writer then calls wrote.
func (l *link) space() ([]byte, error) {
	if l.filling.buffer == nil {
		select {
		case <-l.room:
			l.filling.buffer = buffers.Get().(*buffer)
		case <-l.ctx.Done():
			return nil, context.Cause(l.ctx)
		}
	}
	return l.filling.buffer[l.filling.n:], nil
}

func (l *link) wrote(n int) {
	if l.filling.n += n; l.filling.n == len(buffer{}) {
		l.flush()
	}
}

func (l *link) flush() {
	if l.filling.buffer != nil {
		l.full <- l.filling
		l.filling = chunk{}
	}
}

// end makes the reader see [io.EOF] after what was written.
func (l *link) end() {
	l.flush()
	close(l.full)
}

func (l *link) Write(p []byte) (written int, err error) {
	for written < len(p) {
		space, err := l.space()
		if err != nil {
			return written, err
		}
		n := copy(space, p[written:])
		l.wrote(n)
		written += n
	}
	return written, nil
}

func (l *link) ReadFrom(r io.Reader) (total int64, err error) {
	for {
		space, err := l.space()
		if err != nil {
			return total, err
		}
		n, err := r.Read(space)
		l.wrote(n)
		total += int64(n)
		if err != nil {
			return total, ignoreEOF(err)
		}
	}
}

// hold moves the reader on to c, and frees the chunk before it.
func (l *link) hold(c chunk) {
	if l.held != nil {
		buffers.Put(l.held)
		l.room <- struct{}{}
	}
	l.held, l.unread = c.buffer, c.buffer[:c.n]
}

// await waits until there are unread bytes.
func (l *link) await() error {
	for len(l.unread) == 0 {
		select {
		case c, more := <-l.full:
			if !more {
				return io.EOF
			}
			l.hold(c)
		case <-l.ctx.Done():
			return context.Cause(l.ctx)
		}
	}
	return nil
}

func (l *link) Read(p []byte) (int, error) {
	if err := l.await(); err != nil {
		return 0, err
	}
	n := copy(p, l.unread)
	l.unread = l.unread[n:]
	return n, nil
}

func (l *link) WriteTo(w io.Writer) (total int64, err error) {
	for {
		if err := l.await(); err != nil {
			return total, ignoreEOF(err)
		}
		n, err := w.Write(l.unread)
		l.unread = l.unread[n:]
		total += int64(n)
		if err != nil {
			return total, err
		}
	}
}

func ignoreEOF(err error) error {
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure
		return nil
	}
	return err
}
