package repository

import (
	"context"
	"io"
	"path"
	"time"

	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/pkg/events"
)

// Signposts lists the documents by which a job's points are found. They must
// stay locked for as long as the points do.
func Signposts(job events.JobID) []objectstore.Ref {
	return []objectstore.Ref{{Key: path.Join(root, identityFile)}, {Key: path.Join(jobFolder(job), jobFile)}}
}

// Originals returns a store in which the documents that are written only once
// mean their first version. Object Lock keeps that version, but lets anyone
// with the keys store another over it.
func Originals(store objectstore.Store) objectstore.Store { return originals{store} }

type originals struct{ objectstore.Store }

func original(ref objectstore.Ref) objectstore.Ref {
	if name := path.Base(ref.Key); name == manifestFile || name == identityFile {
		ref.Version = objectstore.Oldest
	}
	return ref
}

func (o originals) Open(ctx context.Context, ref objectstore.Ref, offset, length int64) (io.ReadCloser, error) {
	return o.Store.Open(ctx, original(ref), offset, length)
}

func (o originals) Stat(ctx context.Context, ref objectstore.Ref) (objectstore.Object, error) {
	return o.Store.Stat(ctx, original(ref))
}

func (o originals) Retain(ctx context.Context, ref objectstore.Ref, until time.Time) error {
	return o.Store.Retain(ctx, original(ref), until)
}
