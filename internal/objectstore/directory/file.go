package directory

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/synvault/synvault/internal/direct"
	"github.com/synvault/synvault/internal/human"
	"github.com/synvault/synvault/internal/objectstore"
)

type buffer [1 << 20]byte

var buffers = sync.Pool{New: func() any { return new(buffer) }}

// directFile is a [direct.File] whose errors are a store's.
type directFile direct.File

func (f directFile) WriteAt(p []byte, offset int64) (int, error) {
	n, err := direct.File(f).WriteAt(p, offset)
	return n, classify(err)
}

// guardedFile stops writing when its context ends or its disk runs low.
type guardedFile struct {
	ctx       context.Context
	file      *os.File
	freeFloor int64
}

func (g *guardedFile) Write(p []byte) (int, error) {
	if err := context.Cause(g.ctx); err != nil {
		return 0, err
	}
	if g.freeFloor > 0 {
		var disk unix.Statfs_t
		if err := unix.Fstatfs(int(g.file.Fd()), &disk); err != nil {
			return 0, &fs.PathError{Op: "statfs", Path: g.file.Name(), Err: err}
		}
		if free := disk.Bavail * uint64(disk.Bsize); free < uint64(g.freeFloor)+uint64(len(p)) {
			return 0, fmt.Errorf("%w in %s: %s is free, and %s must stay free",
				objectstore.ErrFull, path.Dir(g.file.Name()), human.Size(free), human.Size(g.freeFloor))
		}
	}
	n, err := g.file.Write(p)
	return n, classify(err)
}

// forgetBytes is how much of a file leaves the page cache at a time. Files that
// are smaller, such as manifests, stay.
const forgetBytes = 4 << 20

// onceReadFile takes what has been read, in order, out of the page cache. The
// same few pages then serve a whole stream, and the next verify tests the disk.
type onceReadFile struct {
	file *os.File
	// cachedFrom is where what has not been forgotten starts.
	cachedFrom int64
}

func (f *onceReadFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.file.ReadAt(p, offset)
	if end := (offset + int64(n)) / forgetBytes * forgetBytes; end > f.cachedFrom {
		_ = unix.Fadvise(int(f.file.Fd()), f.cachedFrom, end-f.cachedFrom, unix.FADV_DONTNEED) // it is only advice
		f.cachedFrom = end
	}
	return n, err
}
