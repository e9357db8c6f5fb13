// Package source defines what a kind of source gives the run driver: a
// [Source] to back up from and a [Target] to restore to. Claims, cancelling,
// deadlines, encoding, hashing and staging are the driver's business.
package source

import (
	"context"
	"io"

	"github.com/synvault/synvault/pkg/events"
)

// Source captures one kind of source. Calls for one job never overlap; calls
// for different jobs may.
type Source interface {
	// Inspect returns the named source with its lasting identity filled in, or
	// fails with [events.CodeSourceNotFound]. With no name it lists them all.
	Inspect(ctx context.Context, source events.Source) ([]events.Found, error)

	// Capture takes the run's snapshot. It need not clean up after a failure,
	// because Settle follows every run.
	Capture(ctx context.Context, run events.RunRequested) (Capture, error)

	// Settle leaves the job's anchor on the host and nothing else of the job.
	// It is called after each run however that ended, after a crash, and to
	// release an anchor, so it must be repeatable. What it has to leave
	// behind it returns as warnings.
	Settle(ctx context.Context, anchoring Anchoring) (warnings []string, err error)
}

// Capture is a snapshot that is ready to send.
type Capture struct {
	Snapshot events.Snapshot
	Warnings []string
	// Open starts one of the snapshot's streams; each is opened once, and
	// a few may be opened together. The reader returns [io.EOF] only
	// if the stream is whole. Cancelling ctx ends a blocked Read.
	Open func(ctx context.Context, stream int) (io.ReadCloser, error)
}

// Anchoring says what a job should have on its host.
type Anchoring struct {
	Installation events.InstallationID
	Job          events.Job
	// Keep is nil if the job should have no anchor.
	Keep *events.Anchor
}
