package objectstore

import (
	"context"
	"errors"
	"io"
	"time"
)

var errReadOnly = Mark(errors.New("it is read-only"), ErrDenied)

// ReadOnly returns a store that refuses every change with [ErrDenied].
func ReadOnly(store Store) Store { return readOnly{store, store} }

// readOnly embeds no Store, so that a new way to write cannot slip through.
type readOnly struct {
	Reader
	locker Locker
}

func (r readOnly) Locking(ctx context.Context) (Locking, error) { return r.locker.Locking(ctx) }

func (readOnly) Create(context.Context, string, io.Reader) (Object, error) {
	return Object{}, errReadOnly
}

func (readOnly) Complete(context.Context, Upload, int64) (Object, error) {
	return Object{}, errReadOnly
}

func (readOnly) Replace(context.Context, string, []byte) error { return errReadOnly }
func (readOnly) Remove(context.Context, string) error          { return errReadOnly }
func (readOnly) RemoveAll(context.Context, string) error       { return errReadOnly }
func (readOnly) Begin(context.Context, string) (Upload, error) { return Upload{}, errReadOnly }
func (readOnly) WritePart(context.Context, Upload, Part) error { return errReadOnly }
func (readOnly) Abort(context.Context, Upload) error           { return errReadOnly }
func (readOnly) AbortAll(context.Context, string) error        { return errReadOnly }
func (readOnly) Retain(context.Context, Ref, time.Time) error  { return errReadOnly }
