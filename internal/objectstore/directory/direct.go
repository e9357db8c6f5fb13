package directory

import (
	"errors"
	"io"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// blockBytes is the alignment that direct writes need.
const blockBytes = 4 << 10

// A buffer is aligned, because the runtime gives so large an object whole pages.
type buffer [1 << 20]byte

var buffers = sync.Pool{New: func() any { return new(buffer) }}

// copyAt writes all of r to file at offset. It fills one buffer while the disk
// takes the other.
func copyAt(file *os.File, offset int64, r io.Reader) (size int64, err error) {
	filling, writing := buffers.Get().(*buffer), buffers.Get().(*buffer)
	defer buffers.Put(filling)
	defer buffers.Put(writing)

	w := directWriter{file: file, offset: offset}
	written := make(chan error, 1)
	written <- nil
	for {
		n, readErr := readFull(r, filling[:])
		size += int64(n)
		switch writeErr := <-written; {
		case writeErr != nil:
			return 0, classify(writeErr)
		case readErr == io.EOF: //nolint:errorlint // a wrapped EOF is a failure
			return size, classify(w.write(filling[:n]))
		case readErr != nil:
			return 0, readErr
		}
		filling, writing = writing, filling
		go func(p []byte) { written <- w.write(p) }(writing[:])
	}
}

// readFull is [io.ReadFull], except that r's end and r's failures stay apart.
func readFull(r io.Reader, p []byte) (filled int, err error) {
	for filled < len(p) && err == nil {
		var n int
		n, err = r.Read(p[filled:])
		filled += n
	}
	return filled, err
}

// directWriter writes past the page cache where it can, which saves a copy and
// leaves the cache to the machine's real work.
type directWriter struct {
	file    *os.File
	offset  int64
	direct  bool
	refused bool
}

func (w *directWriter) write(p []byte) error {
	if blocks := len(p) - len(p)%blockBytes; blocks > 0 && w.offset%blockBytes == 0 && !w.refused {
		n, err := w.writeAs(true, p[:blocks])
		if w.refused = errors.Is(err, unix.EINVAL); err != nil && !w.refused {
			return err
		}
		p = p[n:]
	}
	if len(p) == 0 {
		return nil
	}
	_, err := w.writeAs(false, p)
	return err
}

func (w *directWriter) writeAs(direct bool, p []byte) (int, error) {
	if direct != w.direct {
		flags := 0
		if direct {
			flags = unix.O_DIRECT
		}
		if _, err := unix.FcntlInt(w.file.Fd(), unix.F_SETFL, flags); err != nil {
			return 0, os.NewSyscallError("fcntl", err)
		}
		w.direct = direct
	}
	n, err := w.file.WriteAt(p, w.offset)
	w.offset += int64(n)
	return n, err
}
