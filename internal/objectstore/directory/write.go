package directory

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/synvault/synvault/internal/direct"
	"github.com/synvault/synvault/internal/objectstore"
)

// Create implements [objectstore.Writer].
func (s *Store) Create(ctx context.Context, key string, r io.Reader) (objectstore.Object, error) {
	size, err := s.put(ctx, key, r, tree.create)
	return objectstore.Object{Key: key, Size: size}, err
}

// Replace implements [objectstore.Writer].
func (s *Store) Replace(ctx context.Context, key string, data []byte) error {
	_, err := s.put(ctx, key, bytes.NewReader(data), tree.replace)
	return err
}

// put writes r to a file beside key, which rename then puts in place.
func (s *Store) put(ctx context.Context, key string, r io.Reader, rename func(t tree, from, to string) error) (size int64, err error) {
	t, err := s.enter(ctx, key)
	if err != nil {
		return 0, err
	}
	defer t.Close()
	upload, file, err := t.begin(key)
	if err != nil {
		return 0, err
	}
	defer func() {
		if err != nil {
			_ = t.Remove(partName(upload)) // if it stays, it goes with its folder
		}
	}()

	if size, err = s.fill(ctx, file, r); err == nil {
		err = t.sync(file)
	}
	if err := errors.Join(err, classify(file.Close())); err != nil {
		return 0, err
	}
	// A call that hung on a dead disk until its caller gave up must not publish.
	if err := context.Cause(ctx); err != nil {
		return 0, err
	}
	if err := rename(t, partName(upload), key); err != nil {
		return 0, classify(err)
	}
	t.clearTries(key)
	return size, t.syncParents(key)
}

// fill writes r to a new file. Scratch goes through the page cache, since it is
// about to be read. What is durable does not, so reading it back tests the disk.
func (s *Store) fill(ctx context.Context, file *os.File, r io.Reader) (int64, error) {
	if s.durable {
		return direct.Copy(directFile{file}, 0, cancellable{ctx, r})
	}
	buffer := buffers.Get().(*buffer)
	defer buffers.Put(buffer)
	size, err := io.CopyBuffer(&guardedFile{ctx: ctx, file: file, freeFloor: s.freeFloor}, r, buffer[:])
	if err != nil {
		return 0, err
	}
	return size, classify(file.Truncate(size)) // a recycled file may have been longer
}

// create is publish for a file that a rival may have cleared away.
func (t tree) create(from, to string) error {
	err := t.publish(from, to)
	if _, absent := t.Lstat(to); absent == nil && errors.Is(err, fs.ErrNotExist) {
		return &fs.PathError{Op: "publish", Path: to, Err: unix.EEXIST}
	}
	return err
}

// replace renames a file over another. If a rival has cleared the file away,
// that rival has finished since, and counts as the later.
func (t tree) replace(from, to string) error {
	if err := t.Rename(from, to); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// clearTries removes what other writes of a key have left, such as in a crash.
// They would do no harm, so a failure is not reported.
func (t tree) clearTries(key string) {
	beside, _ := fs.ReadDir(t.FS(), path.Dir(key))
	for _, entry := range beside {
		id, ours := strings.CutPrefix(entry.Name(), path.Base(key)+".")
		if ours && path.Ext(id) == objectstore.PartSuffix && strings.Count(id, ".") == 1 {
			_ = t.Remove(path.Join(path.Dir(key), entry.Name()))
		}
	}
}

// publish renames a file within its folder, unless the new name is taken.
func (t tree) publish(from, to string) error {
	folder, err := t.Open(path.Dir(to))
	if err != nil {
		return err
	}
	defer folder.Close()
	fd := int(folder.Fd())
	switch err := unix.Renameat2(fd, path.Base(from), fd, path.Base(to), unix.RENAME_NOREPLACE); {
	case err == nil:
		return nil
	case errors.Is(err, unix.EINVAL):
		// NFS and older ZFS lack that flag, while FAT lacks links.
		return t.publishByLink(from, to)
	case t.sameFile(from, to):
		return t.Remove(from)
	default:
		return &fs.PathError{Op: "publish", Path: to, Err: err}
	}
}

func (t tree) publishByLink(from, to string) error {
	// The link may be ours, from before a crash or from a request that NFS sent twice.
	if err := t.Link(from, to); err != nil && !t.sameFile(from, to) {
		return err
	}
	if err := t.Remove(from); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (t tree) sameFile(a, b string) bool {
	first, errA := t.Lstat(a)
	second, errB := t.Lstat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// Remove implements [objectstore.Writer].
func (s *Store) Remove(ctx context.Context, key string) error {
	return s.remove(ctx, key, func(t tree) error { return t.Remove(key) })
}

// RemoveAll implements [objectstore.Writer].
func (s *Store) RemoveAll(ctx context.Context, folder string) error {
	return s.remove(ctx, folder, func(t tree) error { return t.RemoveAll(folder) })
}

// remove deletes something from the folder that holds key.
func (s *Store) remove(ctx context.Context, key string, unlink func(tree) error) error {
	t, err := s.enter(ctx, key)
	if err != nil {
		return err
	}
	defer t.Close()
	if err := unlink(t); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return classify(err)
	}
	if err := t.syncFolder(path.Dir(key)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
