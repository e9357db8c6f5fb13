// Package direct writes files past the page cache where it can, which saves a
// copy and leaves the cache to the machine's real work.
package direct

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// blockBytes is the alignment that direct writes need.
const blockBytes = 4 << 10

// Copy writes all of r to w at offset. It fills one half of a buffer while the
// disk takes the other.
func Copy(w io.WriterAt, offset int64, r io.Reader) (size int64, err error) {
	buffer, giveBack, err := BorrowBuffer()
	if err != nil {
		return 0, err
	}
	defer giveBack()
	filling, writing := buffer[:len(buffer)/2], buffer[len(buffer)/2:]

	write := func(p []byte) error {
		n, err := w.WriteAt(p, offset)
		offset += int64(n)
		return err
	}
	written := make(chan error, 1)
	written <- nil
	for {
		n, readErr := readFull(r, filling)
		size += int64(n)
		switch writeErr := <-written; {
		case writeErr != nil:
			return 0, writeErr
		case readErr == io.EOF: //nolint:errorlint // a wrapped EOF is a failure
			return size, write(filling[:n])
		case readErr != nil:
			return 0, readErr
		}
		filling, writing = writing, filling
		go func(p []byte) { written <- write(p) }(writing)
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

// File is a file that takes one write at a time.
type File struct{ *os.File }

// ReadFrom makes r the start of the file.
func (f File) ReadFrom(r io.Reader) (int64, error) { return Copy(f, 0, r) }

// WriteAt writes whole blocks directly, unless the filesystem or the place of p
// in memory forbids that.
func (f File) WriteAt(p []byte, offset int64) (n int, err error) {
	if blocks := len(p) - len(p)%blockBytes; blocks > 0 && offset%blockBytes == 0 && f.setFlags(unix.O_DIRECT) == nil {
		if n, err = f.File.WriteAt(p[:blocks], offset); errors.Is(err, unix.EINVAL) {
			err = nil
		}
		if err = errors.Join(err, f.setFlags(0)); err != nil {
			return n, err
		}
	}
	rest, err := f.File.WriteAt(p[n:], offset+int64(n))
	return n + rest, err
}

func (f File) setFlags(flags int) error {
	_, err := unix.FcntlInt(f.Fd(), unix.F_SETFL, flags)
	return os.NewSyscallError("fcntl", err)
}
