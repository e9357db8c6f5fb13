package directory

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"
)

// spareSuffix ends the name of a file that waits to be written over.
const spareSuffix = ".spare"

// Recycle implements [objectstore.Recycler]. Writing over pages that are cached
// takes a fifth of the time of getting new ones and freeing them.
func (s *Store) Recycle(ctx context.Context, key string) error {
	if !s.recycles {
		return s.Remove(ctx, key)
	}
	return s.remove(ctx, key, func(t tree) error { return t.Rename(key, key+spareSuffix) })
}

// reuse opens a spare file of name's folder under that name, if one is free.
func (t tree) reuse(name string) *os.File {
	beside, _ := fs.ReadDir(t.FS(), path.Dir(name)) // with no spare, a new file will do
	for _, entry := range beside {
		if !strings.HasSuffix(entry.Name(), spareSuffix) || t.Rename(path.Join(path.Dir(name), entry.Name()), name) != nil {
			continue
		}
		if file, err := t.OpenFile(name, os.O_WRONLY, 0); err == nil {
			// Whoever still reads the old object must go on getting its bytes. The
			// lock goes at once, or a child that is being started could keep it.
			if fd := int(file.Fd()); unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB) == nil && unix.Flock(fd, unix.LOCK_UN) == nil {
				return file
			}
			_ = file.Close() // nothing was written
		}
		_ = t.Remove(name) // if it stays, making the new file says so
	}
	return nil
}

// keepFromReuse makes sure that an object which was just opened is not written
// over until it is closed.
func (t tree) keepFromReuse(key string, file *os.File) error {
	// A filesystem with no locks fails this, and so also fails reuse.
	taken := errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK)
	opened, err := file.Stat()
	if err != nil {
		return err
	}
	named, err := t.Stat(key)
	if err == nil && (taken || !os.SameFile(opened, named)) {
		return &fs.PathError{Op: "open", Path: key, Err: fs.ErrNotExist}
	}
	return err
}
