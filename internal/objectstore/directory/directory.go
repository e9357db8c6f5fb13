// Package directory keeps objects as files beneath a directory, local or on NFS.
package directory

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"syscall"
	"time"

	"github.com/synvault/synvault/internal/objectstore"
)

// Backups hold whole disks, so nobody else may read them.
const (
	fileMode   = 0o600
	folderMode = 0o700
)

// Store is an [objectstore.Store] on a directory. It opens its root afresh for
// each call, so it keeps no disk busy and follows one that is mounted again.
// A missing root is an outage, and never [objectstore.ErrNotFound].
type Store struct {
	openRoot  func() (*os.Root, error)
	durable   bool
	recycles  bool
	freeFloor int64
}

// New returns a store whose writes survive a power cut.
func New(root string) *Store {
	return &Store{openRoot: byName(root), durable: true}
}

// NewAt is [New] for a directory that is open, and need not have a name. The
// store works until the caller closes root.
func NewAt(root *os.Root) *Store {
	return &Store{openRoot: func() (*os.Root, error) { return root.OpenRoot(".") }, durable: true}
}

// NewScratch returns a store for data that a crash makes worthless: nothing is
// synced, and a new object fails with [objectstore.ErrFull] rather than leave
// less than freeFloor bytes free.
func NewScratch(root string, freeFloor int64) *Store {
	return &Store{openRoot: byName(root), freeFloor: freeFloor}
}

// NewPrivateScratch is [NewScratch] for a directory that no other machine reads.
// Only there can a lock tell that a file is free to be used again.
func NewPrivateScratch(root string, freeFloor int64) *Store {
	return &Store{openRoot: byName(root), recycles: true, freeFloor: freeFloor}
}

func byName(root string) func() (*os.Root, error) {
	return func() (*os.Root, error) {
		opened, err := os.OpenRoot(root)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("the directory %s is not there; is its disk mounted?", root)
		}
		return opened, err
	}
}

// MakeRoot durably makes a directory for a store, with any parents it lacks.
func MakeRoot(root string) error {
	if _, err := os.Stat(root); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := MakeRoot(path.Dir(root)); err != nil {
		return err
	}
	if err := os.MkdirAll(root, folderMode); err != nil {
		return classify(err)
	}
	parent, err := os.Open(path.Dir(root))
	if err != nil {
		return err
	}
	defer parent.Close()
	return parent.Sync()
}

// Locking implements [objectstore.Locker].
func (s *Store) Locking(context.Context) (objectstore.Locking, error) {
	return objectstore.Locking{}, nil
}

// Retain implements [objectstore.Locker].
func (s *Store) Retain(context.Context, objectstore.Ref, time.Time) error {
	return fmt.Errorf("a directory cannot lock its files: %w", errors.ErrUnsupported)
}

// tree is a store's root for the length of one call. No name or symbolic link
// leads out of it.
type tree struct {
	*os.Root
	durable, recycles bool
}

// enter opens the root for a call that concerns the given keys.
func (s *Store) enter(ctx context.Context, keys ...string) (tree, error) {
	for _, key := range keys {
		if err := objectstore.CheckKey(key); err != nil {
			return tree{}, err
		}
	}
	if err := context.Cause(ctx); err != nil {
		return tree{}, err
	}
	root, err := s.openRoot()
	return tree{Root: root, durable: s.durable, recycles: s.recycles}, classify(err)
}

// sync makes a file's bytes, or a folder's entries, durable.
func (t tree) sync(file *os.File) error {
	if !t.durable {
		return nil
	}
	return classify(file.Sync())
}

// syncFolder makes a folder's entries durable.
func (t tree) syncFolder(name string) error {
	if !t.durable {
		return nil
	}
	folder, err := t.Open(name)
	if err != nil {
		return classify(err)
	}
	defer folder.Close()
	return t.sync(folder)
}

// syncParents makes the whole way to a file durable. Folders that were there
// already are included, since whoever made them may not have got this far.
func (t tree) syncParents(name string) error {
	for name != "." {
		name = path.Dir(name)
		if err := t.syncFolder(name); err != nil {
			return err
		}
	}
	return nil
}

// classify adds the error that callers act on to one from the filesystem.
func classify(err error) error {
	var class error
	switch {
	case errors.Is(err, fs.ErrNotExist):
		class = objectstore.ErrNotFound
	case errors.Is(err, syscall.EEXIST):
		class = objectstore.ErrExists
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		class = objectstore.ErrFull
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		class = objectstore.ErrDenied
	default:
		return err
	}
	return objectstore.Mark(err, class)
}
