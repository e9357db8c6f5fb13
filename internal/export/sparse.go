package export

import (
	"bytes"
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"github.com/synvault/synvault/internal/direct"
)

// sparseFile is a [sendstream.Disk] that keeps holes as holes.
type sparseFile struct{ *os.File }

func (f sparseFile) Zero(offset, length int64) error {
	err := unix.Fallocate(int(f.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, offset, length)
	switch {
	case errors.Is(err, errors.ErrUnsupported):
		return f.overwrite(offset, length)
	case err != nil:
		return &fs.PathError{Op: "punch a hole in", Path: f.Name(), Err: err}
	}
	return nil
}

// overwrite is for exFAT, NFS 3 and others that punch no holes. It writes only
// over data, so that what is a hole already stays one.
func (f sparseFile) overwrite(offset, length int64) error {
	size := min(length, 64<<10)
	found, zeros := make([]byte, size), make([]byte, size)
	for end := offset + length; offset < end; offset += size {
		n := min(size, end-offset)
		_, err := f.ReadAt(found[:n], offset)
		if err == nil && !bytes.Equal(found[:n], zeros[:n]) {
			_, err = f.WriteAt(zeros[:n], offset)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// keptFile is one that will be synced when it is whole, so its long stretches go
// straight to the disk. Short ones would each wait for it.
type keptFile struct {
	sparseFile
	// buffer is from [direct.BorrowBuffer]. Copying to it costs less than it saves.
	buffer []byte
}

func (f keptFile) WriteAt(p []byte, offset int64) (written int, err error) {
	const longStretch = 256 << 10
	if len(p) < longStretch {
		return f.File.WriteAt(p, offset)
	}
	for written < len(p) && err == nil {
		n := copy(f.buffer, p[written:])
		n, err = direct.File{File: f.File}.WriteAt(f.buffer[:n], offset+int64(written))
		written += n
	}
	return written, err
}
