package location

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/internal/objectstore/directory"
	"github.com/synvault/synvault/internal/objectstore/s3store"
	"github.com/synvault/synvault/internal/objectstore/throttle"
	"github.com/synvault/synvault/pkg/events"
)

// Request says which repository to open, and what may be made for it.
type Request struct {
	Repository   events.Repository
	Installation events.InstallationID
	// Credentials are nil if the mover is to use its machine's own.
	Credentials *Credentials
	// MountRoot is a folder of this process's own in which to mount NFS.
	MountRoot string
	// Create allows the root directory, or the pool's Backups, to be made.
	Create       bool
	CreateBucket bool
}

// Opened is a repository's store, until it is closed.
type Opened struct {
	Store objectstore.Store
	// Path is the directory that holds the files, if they are on this host.
	Path string

	mount io.Closer
}

// Close lets go of what was mounted.
func (o *Opened) Close() error {
	if o.mount == nil {
		return nil
	}
	return o.mount.Close()
}

// limits outlive an Opened, so that all work on a repository shares one.
var limits throttle.Limits

// Open opens a repository's store. It does not look at what is in it.
func Open(ctx context.Context, request Request) (*Opened, error) {
	repository := request.Repository
	l, err := Parse(repository.Location)
	if err != nil {
		return nil, err
	}
	if repository.LockDays > 0 && l.Kind != events.RepositoryS3 {
		return nil, events.Errorf(events.CodeInvalid, "only an S3 bucket with Object Lock can lock backups, and %s is none: leave out --lock-days", l)
	}
	opened, err := l.open(ctx, request)
	if err != nil {
		return nil, events.AsError(err, events.CodeRepositoryUnavailable)
	}
	opened.Store = limits.Apply(opened.Store, string(repository.ID), repository.BytesPerSecond)
	if repository.ReadOnly {
		opened.Store = objectstore.ReadOnly(opened.Store)
	}
	return opened, nil
}

func (l Location) open(ctx context.Context, request Request) (*Opened, error) {
	switch l.Kind {
	case events.RepositoryS3:
		store, err := l.openBucket(ctx, request.Credentials, time.Duration(request.Repository.LockDays)*24*time.Hour)
		if err == nil && request.CreateBucket {
			err = store.CreateBucket(ctx)
		}
		return &Opened{Store: store}, err
	case events.RepositoryNFS:
		return l.mount(ctx, request.MountRoot)
	case events.RepositoryZFS, events.RepositoryPeer:
		return l.openPool(ctx, request)
	default:
		return openDirectory(l.Path, request.Create)
	}
}

// OpenStaging opens the directory or bucket that segments pass through. It
// makes a directory that is missing. With no credentials it takes the environment's.
func OpenStaging(ctx context.Context, text string, credentials *Credentials, freeFloor int64) (objectstore.Store, error) {
	l, err := Parse(text)
	if err != nil {
		return nil, fmt.Errorf("staging: %w", err)
	}
	switch l.Kind {
	case events.RepositoryDirectory:
		if err := os.MkdirAll(l.Path, 0o700); err != nil {
			return nil, fmt.Errorf("make the staging directory: %w", err)
		}
		return directory.NewScratch(l.Path, freeFloor), nil
	case events.RepositoryS3:
		if l, err = l.WithEnv(); err != nil {
			return nil, fmt.Errorf("staging: %w", err)
		}
		store, err := l.openBucket(ctx, cmp.Or(credentials, CredentialsFromEnv()), 0)
		if err != nil {
			return nil, fmt.Errorf("open staging at %s: %w", l, err)
		}
		return store, nil
	default:
		return nil, events.Errorf(events.CodeInvalid, "staging must be a directory or s3://, not %s", l)
	}
}

func (l Location) openBucket(ctx context.Context, credentials *Credentials, lockFor time.Duration) (*s3store.Store, error) {
	options := l.options()
	return s3store.New(ctx, s3store.Config{
		Bucket:   l.Name,
		Prefix:   l.Path,
		Endpoint: options.Get("endpoint"),
		Region:   options.Get("region"),
		// Few servers other than AWS have a name in DNS for each bucket.
		PathStyle: options.Get("path_style") == "true" || options.Has("endpoint") && !options.Has("path_style"),
		Keys:      (*s3store.Keys)(credentials),
		LockFor:   lockFor,
	})
}

func openDirectory(root string, create bool) (*Opened, error) {
	if create {
		if err := directory.MakeRoot(root); err != nil {
			return nil, err
		}
	}
	resolved, err := filepath.EvalSymlinks(root)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the directory %s is not there; is its disk mounted?", root)
	}
	if err != nil {
		return nil, err
	}
	return &Opened{Store: directory.New(root), Path: resolved}, nil
}
