package partition

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
	"modernc.org/sqlite"

	"github.com/synvault/synvault/internal/dbimage"
	"github.com/synvault/synvault/internal/diskspace"
)

// file is a partition in a SQLite file. It is only ever opened by SQLite,
// whose locks make that safe beside a running application.
type file struct {
	path string
	busy string
	// db stays open because a mark is only comparable on one connection.
	db dbimage.DB
}

func openFile(path string, patience time.Duration) (*file, error) {
	busy := fmt.Sprintf("busy_timeout(%d)", patience.Milliseconds())
	db, err := dbimage.Connect(dbimage.URI(path, "rw", busy))
	return &file{path: path, busy: busy, db: db}, err
}

func (f *file) Capacity() int64 { return Unlimited }
func (f *file) Close() error    { return f.db.Close() }

func (f *file) missing() bool {
	_, err := os.Stat(f.path)
	return errors.Is(err, fs.ErrNotExist)
}

func (f *file) Ready(ctx context.Context) error {
	if f.missing() {
		if err := unix.Access(filepath.Dir(f.path), unix.W_OK); err != nil {
			return fmt.Errorf("the folder of %s: %w", f.path, err)
		}
		return nil
	}
	// Damaged pages do not stop a load, but a damaged header does.
	_, err := f.Mark(ctx)
	if errors.Is(err, dbimage.ErrDamaged) {
		return fmt.Errorf("%w; to restore over it, first move it and its -wal and -shm files away", err)
	}
	return err
}

func (f *file) Column(ctx context.Context, query string) ([]string, error) {
	if f.missing() {
		return nil, nil
	}
	values, err := f.db.Column(ctx, query)
	return values, f.name(err)
}

func (f *file) Mark(ctx context.Context) (string, error) {
	versions, err := f.Column(ctx, "PRAGMA data_version")
	return fmt.Sprint(versions), err
}

func (f *file) Fetch(ctx context.Context, path string) (time.Time, error) {
	size, err := dbimage.Size(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return time.Time{}, f.name(ErrMissing)
	}
	if err := errors.Join(err, diskspace.Require(filepath.Dir(path), size)); err != nil {
		return time.Time{}, err
	}
	at := time.Now()
	err = copyPages(ctx, f.db, func(conn pageCopier) (*sqlite.Backup, error) {
		return conn.NewBackup(dbimage.URI(path, "rwc", "journal_mode(off)", "synchronous(off)"))
	})
	if err != nil {
		return time.Time{}, f.name(err)
	}
	return at, dbimage.LeaveWAL(path)
}

func (f *file) Load(ctx context.Context, path string) error {
	if err := f.fit(ctx, path); err != nil {
		return err
	}
	db, err := dbimage.Connect(dbimage.URI(f.path, "rwc", f.busy))
	if err != nil {
		return err
	}
	err = copyPages(ctx, db, func(conn pageCopier) (*sqlite.Backup, error) {
		return conn.NewRestore(dbimage.URI(path, "ro"))
	})
	return f.name(errors.Join(err, db.Close()))
}

// fit gives the image the file's page size, which cannot change in WAL mode.
func (f *file) fit(ctx context.Context, path string) error {
	sizes, err := f.Column(ctx, "PRAGMA page_size")
	if err != nil || len(sizes) == 0 {
		return err
	}
	pageSize, err := strconv.ParseInt(sizes[0], 10, 64)
	if err != nil {
		return err
	}
	return dbimage.Repage(ctx, path, pageSize)
}

func (f *file) name(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", f.path, dbimage.Classify(err))
}

// pageCopier is the driver's way in to SQLite's online backup.
type pageCopier interface {
	NewBackup(to string) (*sqlite.Backup, error)
	NewRestore(from string) (*sqlite.Backup, error)
}

// copyPages copies in one step, which is one transaction on either side: in
// smaller steps a busy writer would restart the copy for ever.
func copyPages(ctx context.Context, db dbimage.DB, begin func(pageCopier) (*sqlite.Backup, error)) error {
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Raw(func(driver any) error {
		backup, err := begin(driver.(pageCopier))
		if err != nil {
			return err
		}
		_, err = backup.Step(-1)
		return cmp.Or(err, backup.Finish())
	})
}
