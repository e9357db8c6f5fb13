//go:build lab

// Package datasets tests backups of ZFS datasets on real OpenZFS: through the
// synvault binary, and against the source and target alone where the services
// would add nothing but time.
package datasets

import (
	"bytes"
	"context"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/labtest"
	"github.com/synvault/synvault/internal/source"
	"github.com/synvault/synvault/internal/source/dataset"
	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/zfs"
)

const installation = "lab"

var host = dataset.New(zfs.New())

// job drives the source and the target as the services do, and keeps the
// streams in memory.
type job struct {
	events.Job
	t      *testing.T
	anchor *events.Anchor
	links  map[string]events.Link // by GUID
	data   map[string][]byte      // by GUID
}

type point struct {
	events.Plan
	warnings string
}

// newJob makes a pool, runs a script with that as $1, and returns a job for
// the dataset <pool>/vm that the script has made.
func newJob(t *testing.T, script string) (j *job, pool string) {
	t.Parallel()
	pool = labtest.Pool(t)
	labtest.Sh(t, script, pool)
	return jobOf(t, pool+"/vm"), pool
}

func jobOf(t *testing.T, root string) *job {
	return &job{
		ID: events.JobID(events.NewTaskID()), Source: events.Source{Kind: events.SourceZFS, Name: root}, Anchor: events.AnchorHold,
		t:     t,
		links: make(map[string]events.Link),
		data:  make(map[string][]byte),
	}
}

func (j *job) request() events.RunRequested {
	return events.RunRequested{ID: events.NewTaskID(), Installation: installation, Job: j.Job, Base: j.anchor}
}

// send makes a point and leaves the anchors unsettled.
func (j *job) send() point {
	j.t.Helper()
	run := j.request()
	capture, err := host.Capture(j.t.Context(), run)
	require.NoError(j.t, err)

	p := point{warnings: strings.Join(capture.Warnings, "\n"),
		Manifest: events.Manifest{RunID: run.ID, Snapshot: capture.Snapshot}}
	for i := range p.Manifest.Streams {
		stream := &p.Manifest.Streams[i]
		reader, err := capture.Open(j.t.Context(), i)
		require.NoError(j.t, err)
		data, err := io.ReadAll(reader)
		require.NoError(j.t, err)
		require.NoError(j.t, reader.Close())

		stream.Stored = events.Stored{File: stream.Label, Bytes: int64(len(data)), PlainBytes: int64(len(data))}
		j.data[stream.GUID], j.links[stream.GUID] = data, events.Link{RunID: run.ID, Stream: *stream}
		var chain []events.Link
		for guid := stream.GUID; guid != ""; guid = j.links[guid].Stream.FromGUID {
			chain = slices.Insert(chain, 0, j.links[guid])
		}
		p.Chains = append(p.Chains, chain)
	}
	j.anchor = &events.Anchor{RunID: run.ID, Streams: slices.Clone(p.Manifest.Streams)}
	return p
}

func (j *job) settle() (warnings string) {
	j.t.Helper()
	list, err := host.Settle(j.t.Context(), source.Anchoring{Installation: installation, Job: j.Job, Keep: j.anchor})
	require.NoError(j.t, err)
	return strings.Join(list, "\n")
}

func (j *job) backup() point {
	j.t.Helper()
	p := j.send()
	require.Empty(j.t, j.settle())
	return p
}

func (j *job) restoring(p point, to events.Destination) source.Restore {
	return source.Restore{
		ID: events.NewTaskID(), Destination: to,
		Plan: p.Plan,
		Read: func(_ context.Context, link events.Link, consume func(io.Reader) error) error {
			return consume(bytes.NewReader(j.data[link.Stream.GUID]))
		},
	}
}

func (j *job) attempt(restore source.Restore) (events.Result, error) {
	j.t.Helper()
	result, err := host.Restore(j.t.Context(), restore)
	require.Empty(j.t, j.discard(restore))
	return result, err
}

func (j *job) discard(restore source.Restore) (warnings string) {
	j.t.Helper()
	list, err := host.Discard(j.t.Context(), restore.RestoreRequested)
	require.NoError(j.t, err)
	return strings.Join(list, "\n")
}

// restore brings a point back under the default name.
func (j *job) restore(p point) (name, warnings string) {
	j.t.Helper()
	result, err := j.attempt(j.restoring(p, events.Destination{}))
	require.NoError(j.t, err)
	return result.Restored.Name, strings.Join(result.Warnings, "\n")
}

func (j *job) fingerprint() map[string]string { return labtest.Fingerprint(j.t, j.Source.Name) }

// mustRestore checks that a point comes back without a warning and as wanted.
func (j *job) mustRestore(p point, want map[string]string) (name string) {
	j.t.Helper()
	name, warnings := j.restore(p)
	require.Empty(j.t, warnings)
	require.Equal(j.t, want, labtest.Fingerprint(j.t, name))
	return name
}

// kinds returns "full" or "incremental" for each stream, by its label.
func (p point) kinds() map[string]string {
	kinds := make(map[string]string)
	for _, stream := range p.Manifest.Streams {
		kinds[stream.Label] = "incremental"
		if stream.FromGUID == "" {
			kinds[stream.Label] = "full"
		}
	}
	return kinds
}

// held returns what [holds] gives if the point is the only anchor.
func (p point) held() map[string]string {
	snapshots := make(map[string]string)
	for _, stream := range p.Manifest.Streams {
		snapshots[stream.Dataset+"@"+p.Manifest.Name] = "1"
	}
	return snapshots
}

// holds returns the number of holds on each snapshot beneath root, and "-" for each bookmark.
func holds(t *testing.T, root string) map[string]string {
	counts := make(map[string]string)
	for _, line := range labtest.Lines(t, "zfs", "list", "-H", "-r", "-t", "snapshot,bookmark", "-o", "name,userrefs", root) {
		name, count, _ := strings.Cut(line, "\t")
		counts[name] = count
	}
	return counts
}

func scribble(t *testing.T, zvol string, offset int64) {
	labtest.Scribble(t, labtest.Device(t, zvol), offset, 64<<10)
}
