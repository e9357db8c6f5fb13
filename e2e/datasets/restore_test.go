//go:build lab

package datasets

import (
	"context"
	"io"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/labtest"
	"github.com/synvault/synvault/internal/source/dataset"
	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/zfs"
)

func TestPropertiesComeBackAndMountPointsDoNot(t *testing.T) {
	live := t.TempDir()
	j, pool := newJob(t, `
		zfs create -o mountpoint=`+live+` -o compression=zstd -o quota=100M -o user:note=$'two\tlines\nhere' $1/vm
		zfs create -V 1M -o volmode=dev $1/vm/thick
		zfs create -o mountpoint=`+live+`/elsewhere $1/vm/logs; zfs set quota=none sharesmb=off canmount=noauto $1/vm/logs
		ln -s `+live+`/elsewhere `+live+`/logs; echo original >`+live+`/file`)
	p := j.backup()
	p.Manifest.Streams[0].Properties["mountpoint"] = live
	p.Manifest.Streams[0].Properties["fromthefuture"] = "on"

	name, warnings := j.restore(p)
	assert.Regexp(t, `^`+name+` did not get fromthefuture=on back.*\n`+name+`/logs is not mounted, because /`+name+`/logs is not a directory.*$`, warnings)
	settings := `zfs get -Hp -s local,received -o property,value all $1 $1/thick | grep -v ^mountpoint`
	assert.Equal(t, labtest.Sh(t, settings, pool+"/vm"), labtest.Sh(t, settings, name))
	assert.Empty(t, holds(t, name), "no snapshot is left")
	labtest.Device(t, name+"/thick")

	labtest.Retry(t, "udev to close the zvols", "zpool", "export", pool)
	labtest.Run(t, "zpool", "import", "-d", labtest.Disk(pool), pool)
	assert.ElementsMatch(t, []string{pool + " /" + pool, pool + "/vm " + live, name + " /" + name},
		labtest.Lines(t, "bash", "-c", `grep -E "^$0[ /]" /proc/mounts | cut -d" " -f1,2`, pool))
}

func TestPoolWithoutAMountPoint(t *testing.T) {
	j, _ := newJob(t, twoFilesystems+`; zfs create $1/vm/data/deep`)
	bare := labtest.Pool(t, "-m", "none")
	result, err := j.attempt(j.restoring(j.backup(), events.Destination{Pool: bare, Name: "-new one"}))
	require.NoError(t, err)
	assert.Empty(t, result.Warnings)
	assert.Equal(t, j.fingerprint(), labtest.Fingerprint(t, bare+"/-new one"))
	assert.FileExists(t, "/"+bare+"/-new one/data/file")
}

func TestRefusalsComeBeforeAnyByte(t *testing.T) {
	j, pool := newJob(t, `zfs create -o compression=zstd $1/vm; yes | head -c 200000 >/$1/vm/file || true
		zfs create -o quota=1M $1/small; zfs create -s -V 1M $1/zvol; mkdir /$1/busy; touch /$1/busy/file`)
	labtest.Scribble(t, "/"+pool+"/vm/random", 0, 2<<20)
	older := labtest.Pool(t, "-o", "feature@zstd_compress=disabled")
	p := j.backup()
	untouched := labtest.Names(t, "all", pool)

	for want, to := range map[string]events.Destination{
		"exists, and a restore never overwrites":  {Name: "vm"},
		"would be mounted over /" + pool + "/bus": {Name: "busy"},
		"is reserved":                          {Name: "Backups"},
		"is not a dataset name":                {Name: "a@b"},
		"has a slash":                          {Name: "vm/a"},
		"cannot restore into nowhere":          {Pool: "nowhere", Name: "a"},
		"is not in pool":                       {Pool: older, Parent: pool + "/small"},
		"is a zvol":                            {Parent: pool + "/zvol"},
		"the point needs 2.":                   {Parent: pool + "/small"},
		"needs the pool feature zstd_compress": {Pool: older},
	} {
		restore := j.restoring(p, to)
		restore.Read = func(context.Context, events.Link, func(io.Reader) error) error {
			assert.Fail(t, "a stream was read", want)
			return io.ErrClosedPipe
		}
		_, err := host.Restore(t.Context(), restore)
		assert.ErrorContains(t, err, want)
	}
	assert.Equal(t, untouched, labtest.Names(t, "all", pool))

	// The blocks still need the feature when no property says so any more.
	labtest.Run(t, "zfs", "set", "compression=lz4", pool+"/vm")
	j.anchor = nil
	_, err := j.attempt(j.restoring(j.backup(), events.Destination{Pool: older}))
	assert.ErrorContains(t, err, "needs the pool feature zstd_compress")
	assert.Equal(t, []string{older}, labtest.Contents(t, older))
}

func TestChainThatIsLargerThanThePool(t *testing.T) {
	j, pool := newJob(t, `zfs create $1/vm`)
	var last point
	for range 4 {
		labtest.Scribble(t, "/"+pool+"/vm/file", 0, 2<<20)
		last = j.backup()
	}
	small := labtest.Pool(t, "-O", "quota=7M")
	result, err := j.attempt(j.restoring(last, events.Destination{Pool: small}))
	require.NoError(t, err)
	assert.Equal(t, j.fingerprint(), labtest.Fingerprint(t, result.Restored.Name))
}

func TestZvolsAreNoDevicesUntilPlaced(t *testing.T) {
	j, pool := newJob(t, `zfs create $1/vm; zfs create -s -V 1M $1/vm/disk`)
	scribble(t, pool+"/vm/disk", 0)
	p := j.backup()
	untouched := labtest.Contents(t, pool)
	restore := j.restoring(p, events.Destination{})
	staged, err := host.Stage(t.Context(), restore, dataset.Layout{Root: pool + "/new", Streams: map[int]string{1: "disks/only"}})
	require.NoError(t, err)
	labtest.Run(t, "udevadm", "settle")
	assert.NoDirExists(t, zfs.DevicePath(pool+"/synvirt-restore"))
	assert.Equal(t, "none", labtest.Property(t, pool+"/synvirt-restore/"+string(restore.ID)+"/tree/disks/only", "volmode"))

	_, err = staged.Place(t.Context())
	require.NoError(t, err)
	assert.Equal(t, labtest.Fingerprint(t, pool+"/vm/disk"), labtest.Fingerprint(t, pool+"/new/disks/only"))
	claim, err := os.Open(labtest.Device(t, pool+"/new/disks/only"))
	require.NoError(t, err)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	require.NoError(t, staged.Undo(cancelled))

	assert.Regexp(t, `could not remove `+pool+`/synvirt-restore/.*busy`, j.discard(restore))
	require.NoError(t, claim.Close())
	assert.Empty(t, j.discard(restore))
	assert.Equal(t, untouched, labtest.Contents(t, pool))
}

func TestPlacementThatFailsOrIsCutShort(t *testing.T) {
	j, pool := newJob(t, twoFilesystems)
	p := j.backup()
	layout := dataset.Layout{Root: pool + "/new", Streams: map[int]string{0: "", 1: "data"}}
	winner, loser := j.restoring(p, events.Destination{}), j.restoring(p, events.Destination{})
	first, err := host.Stage(t.Context(), winner, layout)
	require.NoError(t, err)
	second, err := host.Stage(t.Context(), loser, layout)
	require.NoError(t, err)

	_, err = first.Place(t.Context())
	require.NoError(t, err)
	_, err = second.Place(t.Context())
	assert.ErrorContains(t, err, "already exists")

	assert.Empty(t, j.discard(loser))
	assert.Contains(t, j.discard(winner), "the restore stopped after it had placed "+pool+"/new,")
	assert.Equal(t, j.fingerprint(), labtest.Fingerprint(t, pool+"/new"))
	assert.Equal(t, []string{pool + "/synvirt-restore"}, labtest.Names(t, "all", pool+"/synvirt-restore"))
}

func TestStreamThatIsNotTheManifestsIsRefused(t *testing.T) {
	j, pool := newJob(t, twoFilesystems)
	p := j.backup()
	untouched := labtest.Contents(t, pool)
	parent, child := p.Manifest.Streams[0], p.Manifest.Streams[1]

	for want, data := range map[string][]byte{
		"data.zfs holds the snapshot with GUID": j.data[parent.GUID],
		"not the stream of a single snapshot":   []byte(labtest.Run(t, "zfs", "send", "-p", child.Dataset+"@"+p.Manifest.Name)),
		"data.zfs: zfs: exit status 1":          j.data[child.GUID][:child.Bytes/2],
	} {
		j.data[child.GUID] = data
		_, err := j.attempt(j.restoring(p, events.Destination{}))
		assert.ErrorContains(t, err, want)
		assert.Equal(t, untouched, labtest.Contents(t, pool))
	}
}

func TestBackupsDatasetIsAdoptedOnlyIfEmptyOrOurs(t *testing.T) {
	_, pool := newJob(t, `zfs create $1/Backups; touch /$1/Backups/theirs`)
	client := zfs.New()
	_, err := client.EnsureBackups(t.Context(), pool)
	assert.Equal(t, events.CodeNameTaken, events.CodeOf(err))
	require.NoError(t, os.Remove("/"+pool+"/Backups/theirs"))
	_, err = client.Backups(t.Context(), pool)
	assert.ErrorContains(t, err, "was not set up by synvault")

	for _, before := range []string{"true", "touch /$1/Backups/ours", "zfs destroy $1/Backups"} {
		labtest.Sh(t, before, pool)
		mountpoint, err := client.EnsureBackups(t.Context(), pool)
		require.NoError(t, err)
		assert.Equal(t, "/"+pool+"/Backups", mountpoint)
	}
	labtest.Run(t, "zfs", "unmount", pool+"/Backups")
	_, err = client.Backups(t.Context(), pool)
	assert.ErrorContains(t, err, "is not mounted")
}
