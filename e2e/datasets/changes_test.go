//go:build lab

package datasets

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/labtest"
	"github.com/synvault/synvault/pkg/events"
)

func TestDisksThatAreAddedRemovedRenamedAndMovedOut(t *testing.T) {
	j, pool := newJob(t, `zfs create $1/vm; for disk in a b c e; do zfs create -s -V 1M $1/vm/$disk; done`)
	for _, disk := range []string{"a", "b", "c"} {
		scribble(t, pool+"/vm/"+disk, 0)
	}
	before, old := j.fingerprint(), j.backup()

	scribble(t, pool+"/vm/b", 1<<19)
	labtest.Sh(t, `
		zfs release synvirt-backup $1/vm/a@$2; zfs destroy -r $1/vm/a
		zfs rename $1/vm/e $1/elsewhere
		zfs rename $1/vm/b "$1/vm/-d d"
		zfs create -s -V 2M $1/vm/b`, pool, old.Manifest.Name)
	after, fresh := j.fingerprint(), j.backup()

	assert.Equal(t, map[string]string{"parent.zfs": "incremental", "-d d.zfs": "incremental", "b.zfs": "full", "c.zfs": "incremental"}, fresh.kinds())
	assert.Equal(t, pool+"/vm/b is sent in full: it is new since the last backup\n"+
		pool+"/vm/a was in the last backup and is no longer part of the source\n"+
		pool+"/vm/e was in the last backup and is no longer part of the source", fresh.warnings)
	assert.Equal(t, fresh.held(), holds(t, pool), "the disk that was moved out has lost its snapshot too")
	assert.Equal(t, pool+"/vm-restored-1", j.mustRestore(old, before))
	assert.Equal(t, pool+"/vm-restored-2", j.mustRestore(fresh, after))
}

func TestRollbackPastTheAnchorCostsOneFullStream(t *testing.T) {
	j, pool := newJob(t, `zfs create $1/vm; zfs create $1/vm/data; zfs snapshot $1/vm/data@mine; echo undone >/$1/vm/data/file`)
	before, old := j.fingerprint(), j.backup()

	labtest.Sh(t, `zfs release synvirt-backup $1/vm/data@$2; zfs rollback -r $1/vm/data@mine
		zfs snapshot $1/vm/data@$2 # the anchor's name, but not its GUID`, pool, old.Manifest.Name)
	fresh := j.backup()

	assert.Equal(t, map[string]string{"parent.zfs": "incremental", "data.zfs": "full"}, fresh.kinds())
	assert.Contains(t, fresh.warnings, pool+"/vm/data is sent in full: the last backup's snapshot is gone")
	want := fresh.held()
	want[pool+"/vm/data@mine"], want[pool+"/vm/data@"+old.Manifest.Name] = "0", "0"
	assert.Equal(t, want, holds(t, pool), "snapshots that are not ours stay")
	j.mustRestore(old, before)
	j.mustRestore(fresh, j.fingerprint())
}

func TestSendFlagsNeverChangeWithinAChain(t *testing.T) {
	j, pool := newJob(t, `zfs create -o recordsize=1M $1/vm`)
	file := "/" + pool + "/vm/large"
	labtest.Scribble(t, file, 0, 3<<20)
	j.backup()
	labtest.Scribble(t, file, 1<<20, 100)
	second := j.backup()
	assert.Equal(t, map[string]string{"parent.zfs": "incremental"}, second.kinds())
	assert.Equal(t, "-Lc", second.Manifest.Streams[0].SendFlags)
	assert.InEpsilon(t, second.Manifest.Streams[0].Bytes, second.Manifest.Streams[0].EstimatedBytes, 0.1)
	j.mustRestore(second, j.fingerprint())

	j.anchor.Streams[0].SendFlags = "-c"
	third := j.backup()
	assert.Equal(t, map[string]string{"parent.zfs": "full"}, third.kinds())
	assert.Contains(t, third.warnings, "its chain was sent with -c and it now needs -Lc")
}

func TestThickZvolWithoutRoomForItsSnapshot(t *testing.T) {
	j, pool := newJob(t, `zfs create $1/vm; zfs create -V 2M -b 128K $1/vm/disk`)
	disk := pool + "/vm/disk"
	labtest.Scribble(t, labtest.Device(t, disk), 0, 1<<20)
	j.backup()
	labtest.Scribble(t, labtest.Device(t, disk), 0, 2<<20)
	labtest.Sh(t, `zpool sync $1; zfs set quota=$(($(zfs get -Hp -o value used $1/vm) + 1024 * 1024)) $1/vm`, pool)

	_, err := host.Prepare(t.Context(), j.request(), []string{pool + "/vm", disk})
	require.Equal(t, events.CodeSnapshotFailed, events.CodeOf(err))
	assert.Regexp(t, `a snapshot of `+disk+` needs 2\.\d MiB.*refreservation.*anchor pins 1\.\d MiB`, err.Error())
	_, err = labtest.Try("zfs", "snapshot", disk+"@proof")
	require.ErrorContains(t, err, "out of space", "ZFS agrees")

	labtest.Run(t, "zfs", "set", "refreservation=none", disk)
	j.backup()
}

func TestWholePoolLeavesOutItsRepositories(t *testing.T) {
	_, pool := newJob(t, `zfs create $1/vm; zfs create $1/Backups; zfs create $1/synvirt-restore; echo mine >/$1/Backups/file`)
	j := jobOf(t, pool)
	foreign := j.backup()
	assert.Equal(t, map[string]string{"parent.zfs": "full", "vm.zfs": "full"}, foreign.kinds())
	assert.Contains(t, foreign.warnings, pool+"/Backups is not backed up")
	assert.Equal(t, foreign.held(), holds(t, pool))

	run := j.request()
	run.RepositoryPaths = []string{"/tmp", "/" + pool + "/Backups/local"}
	capture, err := host.Capture(t.Context(), run)
	require.NoError(t, err)
	assert.Contains(t, capture.Warnings, "the repository at /"+pool+"/Backups/local is in pool "+pool+", as the source is: losing the pool loses both")

	link := t.TempDir() + "/link"
	labtest.Run(t, "ln", "-s", "/"+pool+"/vm", link)
	run = j.request()
	run.RepositoryPaths = []string{link + "/repository"}
	_, err = host.Capture(t.Context(), run)
	assert.ErrorContains(t, err, "lies in "+pool+"/vm, which this job backs up")

	for name, code := range map[string]events.Code{pool + "/Backups": events.CodeInvalid, "-r": events.CodeInvalid, pool + "/none": events.CodeSourceNotFound} {
		_, err = host.Inspect(t.Context(), events.Source{Kind: events.SourceZFS, Name: name})
		assert.Equal(t, code, events.CodeOf(err), name)
	}
}
