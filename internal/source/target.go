package source

import (
	"context"
	"io"
	"slices"

	"github.com/synvault/synvault/pkg/events"
)

// Target restores one kind of source.
type Target interface {
	// Restore brings the point back as something new. For a drill it receives
	// and checks everything, and places nothing.
	Restore(ctx context.Context, restore Restore) (events.Result, error)

	// Discard removes whatever the restore left unplaced. It is called after
	// each restore however that ended, and after a crash, so it must be
	// repeatable. What it has to leave behind it returns as warnings.
	Discard(ctx context.Context, request events.RestoreRequested) (warnings []string, err error)
}

// Restore is a point that is ready to read. Its plan comes from a repository,
// so a Target checks every name and path in it before use.
type Restore struct {
	events.RestoreRequested
	Plan events.Plan
	// Scratch is a folder for a [Format]'s temporary files.
	Scratch string
	// Read gives consume the bytes of one link as its source wrote them. It
	// fails if consume does, or if the stored bytes prove damaged, which may
	// be known only after consume has seen them all. A few may be read at once.
	Read func(ctx context.Context, link events.Link, consume func(io.Reader) error) error
}

// Format writes a point as one file.
type Format func(ctx context.Context, restore Restore, w io.Writer) error

// WriteSingle is the [Format] of a point that is one stream.
func WriteSingle(ctx context.Context, restore Restore, w io.Writer) error {
	links := slices.Concat(restore.Plan.Chains...)
	if len(links) != 1 {
		return events.Errorf(events.CodeInvalid,
			"point %s is made of %d streams, which do not fit one file; restore it to a pool", restore.Point.ID.Short(), len(links))
	}
	return restore.Read(ctx, links[0], func(r io.Reader) error {
		_, err := io.Copy(w, r)
		return err
	})
}
