//go:build lab

package datasets

import (
	"io"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/labtest"
	"github.com/synvault/synvault/internal/source/dataset"
	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/zfs"
)

const twoFilesystems = `zfs create $1/vm; zfs create $1/vm/data; echo one >/$1/vm/data/file`

func TestSettlingEndsWithOneAnchorFromAnyStep(t *testing.T) {
	j, pool := newJob(t, twoFilesystems)
	neighbour := jobOf(t, pool+"/vm/data").backup()

	// Runs that got as far as: releasing, the manifest, the hold and the snapshot.
	released := j.send()
	last := j.send()
	anchor := j.anchor
	j.send()
	unheld := j.send()
	labtest.Sh(t, `for name in $2 $3; do zfs release -r synvirt-backup $1/vm@$name; done
		zfs release synvirt-backup $1/vm/data@$4`, pool, released.Manifest.Name, unheld.Manifest.Name, last.Manifest.Name)
	j.anchor, j.Name = anchor, "renamed"

	want := last.held()
	maps.Copy(want, neighbour.held())
	for range 2 {
		assert.Empty(t, j.settle())
		assert.Equal(t, want, holds(t, pool))
	}
}

func TestForeignHoldsClonesAndCopiesStay(t *testing.T) {
	j, pool := newJob(t, twoFilesystems+`; zfs create $1/vm/plain`)
	old := j.backup().Manifest.Name
	labtest.Sh(t, `zfs hold keep $1/vm@$2; zfs clone $1/vm/data@$2 $1/clone; zfs send -p $1/vm/plain@$2 | zfs receive $1/copy`, pool, old)

	want := j.send().held()
	warnings := j.settle()
	assert.Contains(t, warnings, pool+"/vm@"+old+" is left in place: it has a hold that is not synvault's (keep)")
	assert.Contains(t, warnings, pool+"/vm/data@"+old+" is left in place: it has a clone ("+pool+"/clone)")
	want[pool+"/vm@"+old], want[pool+"/vm/data@"+old], want[pool+"/copy@"+old] = "1", "0", "0"
	assert.Equal(t, want, holds(t, pool))

	labtest.Sh(t, `zfs release keep $1/vm@$2; zfs destroy $1/clone`, pool, old)
	j.anchor = nil
	assert.Empty(t, j.settle())
	assert.Equal(t, map[string]string{pool + "/copy@" + old: "0"}, holds(t, pool))
}

func TestBookmarkAnchorsBlockNothing(t *testing.T) {
	j, pool := newJob(t, twoFilesystems)
	j.backup()
	j.Anchor = events.AnchorBookmark
	incremental := map[string]string{"parent.zfs": "incremental", "data.zfs": "incremental"}
	for range 2 {
		labtest.Scribble(t, "/"+pool+"/vm/data/file", 0, 1<<20)
		p := j.backup()
		assert.Equal(t, incremental, p.kinds())
		assert.InEpsilon(t, p.Manifest.Streams[1].Bytes, p.Manifest.Streams[1].EstimatedBytes, 0.1)
		assert.Equal(t, []string{"-", "-"}, slices.Collect(maps.Values(holds(t, pool))), "two bookmarks and no snapshot")
	}
	other := jobOf(t, pool+"/vm")
	assert.Empty(t, other.settle(), "another job leaves them alone")

	j.Anchor = events.AnchorHold
	last := j.backup()
	assert.Equal(t, incremental, last.kinds())
	assert.Equal(t, last.held(), holds(t, pool))
	j.mustRestore(last, j.fingerprint())

	j.Anchor = events.AnchorBookmark
	assert.Empty(t, j.settle())
	labtest.Run(t, "zfs", "destroy", "-r", pool+"/vm")
}

func TestSendThatDiesIsNotWhole(t *testing.T) {
	t.Parallel()
	pool := labtest.Pool(t)
	labtest.Scribble(t, "/"+pool+"/file", 0, 4<<20)
	j := jobOf(t, pool)
	capture, err := host.Capture(t.Context(), j.request())
	require.NoError(t, err)
	stream, err := capture.Open(t.Context(), 0)
	require.NoError(t, err)
	defer stream.Close()
	_, err = io.CopyN(io.Discard, stream, 1<<20)
	require.NoError(t, err)

	labtest.Sh(t, `kill -9 $(pgrep -P $PPID -f "^zfs send -Lc $1@")`, pool)
	_, err = io.Copy(io.Discard, stream)
	assert.ErrorContains(t, err, "signal: killed")
	assert.Empty(t, j.settle())
	assert.Empty(t, holds(t, pool))
}

func TestLeftoversAreFoundWithoutAnyState(t *testing.T) {
	j, pool := newJob(t, `zfs create $1/vm; zfs snapshot $1/vm@synvirt-backup-foreign`)
	untouched := labtest.Contents(t, pool)
	j.Anchor = events.AnchorBookmark
	p := j.backup()
	j.send()
	_, err := host.Stage(t.Context(), j.restoring(p, events.Destination{}), dataset.Layout{Root: pool + "/new", Streams: map[int]string{0: ""}})
	require.NoError(t, err)

	leftovers, err := host.Leftovers(t.Context())
	require.NoError(t, err)
	leftovers = slices.DeleteFunc(leftovers, func(l dataset.Leftover) bool { return zfs.Pool(l.Name) != pool })
	ofTheJob := make(map[dataset.LeftoverKind]bool)
	for _, leftover := range leftovers {
		ofTheJob[leftover.Kind] = leftover.BelongsTo(installation, j.ID)
	}
	assert.Equal(t, map[dataset.LeftoverKind]bool{dataset.Snapshot: true, dataset.Bookmark: true, dataset.Staging: false}, ofTheJob)

	warnings, err := host.Remove(t.Context(), leftovers)
	require.NoError(t, err)
	assert.Empty(t, warnings)
	assert.Equal(t, untouched, labtest.Contents(t, pool))
}
