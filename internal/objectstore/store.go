// Package objectstore keeps named blobs in a directory or in an S3 bucket.
// Repositories and staging are both built on it.
package objectstore

import (
	"context"
	"errors"
	"io"
	"iter"
	"time"
)

// Errors that callers act on. Any other error may pass if tried again.
var (
	ErrNotFound = errors.New("not found")
	ErrExists   = errors.New("already exists")
	ErrFull     = errors.New("no space left")
	ErrDenied   = errors.New("access denied")
	ErrLocked   = errors.New("under an object lock")
)

// Store is a tree of objects. Keys are relative paths with forward slashes. A
// Store never makes its own root, and is safe for concurrent use.
type Store interface {
	Reader
	Writer
	Uploader
	Locker
}

// Object describes a stored object.
type Object struct {
	Key  string
	Size int64
	// Version is empty unless the store keeps versions.
	Version string
	// LockedUntil is zero unless a retention applies. Listings leave it zero.
	LockedUntil time.Time
}

// Ref names an object. With no version it means the newest one that holds
// data, even if a delete marker hides it.
type Ref struct {
	Key     string
	Version string
}

// Reader reads objects.
type Reader interface {
	// Open reads length bytes from offset, or to the end if length is negative.
	// The reader ends early, with [io.EOF], if the object does.
	Open(ctx context.Context, ref Ref, offset, length int64) (io.ReadCloser, error)
	Stat(ctx context.Context, ref Ref) (Object, error)
	// List yields the finished objects beneath a folder, at any depth and in
	// any order. A folder that does not exist is empty; "" is the root.
	List(ctx context.Context, folder string) iter.Seq2[Object, error]
}

// Writer writes whole objects and removes them.
type Writer interface {
	// Create publishes all of r under key, or none of it. After a nil error
	// the object survives a power cut. A taken key gives [ErrExists].
	Create(ctx context.Context, key string, r io.Reader) (Object, error)
	// Replace is Create for a small object that may exist already.
	Replace(ctx context.Context, key string, data []byte) error
	// Remove durably deletes every version of an object, if there is one.
	Remove(ctx context.Context, key string) error
	// RemoveAll deletes a folder with its objects, versions and open uploads.
	RemoveAll(ctx context.Context, folder string) error
}

// Recycler is a [Store] with something quicker than Remove for an object that
// others will follow into its folder. What it keeps goes with the folder.
type Recycler interface {
	Recycle(ctx context.Context, key string) error
}

// Upload is an object that is being written in parts, perhaps by many processes.
type Upload struct {
	Key string
	ID  string
}

// Part is a stretch of an upload. All but the last have the same size.
type Part struct {
	// Index counts from 0.
	Index  int
	Offset int64
	Size   int64
	// Open gives the bytes, as often as the store needs them. The part fails
	// if the reader does, so a store reads it to [io.EOF].
	Open func() (io.ReadCloser, error)
	// Preview, if set, is Open for a store that must hash the bytes before it
	// sends them. It does not count against a bandwidth limit.
	Preview func() (io.ReadCloser, error)
}

// Uploader writes large objects.
type Uploader interface {
	// Begin opens an upload. Each call gives a separate one.
	Begin(ctx context.Context, key string) (Upload, error)
	// WritePart makes a part durable. It may be repeated, never creates or
	// truncates anything, and gives [ErrNotFound] once the upload is over.
	WritePart(ctx context.Context, upload Upload, part Part) error
	// Complete publishes the upload if it holds exactly size bytes, without
	// replacing another object. Repeating it gives the same object.
	Complete(ctx context.Context, upload Upload, size int64) (Object, error)
	// Abort discards an upload, if it is still open.
	Abort(ctx context.Context, upload Upload) error
	// AbortAll discards the open uploads and unfinished writes beneath a folder.
	AbortAll(ctx context.Context, folder string) error
}

// Locking is what a store says about Object Lock.
type Locking struct {
	Enabled bool
	// Default is the retention that the store gives new objects by itself.
	Default time.Duration
}

// Locker makes objects immutable. A directory reports that it cannot.
type Locker interface {
	Locking(ctx context.Context) (Locking, error)
	// Retain locks an object until at least the given time.
	Retain(ctx context.Context, ref Ref, until time.Time) error
}
