//go:build lab

package powercut

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/e2e/labtest"
)

// EXT4_IOC_SHUTDOWN, and its flag to write neither data nor the journal.
const (
	ext4Shutdown = 0x8004587d
	noLogFlush   = 2
)

// disk is an ext4 filesystem of its own. Its journal is written only when
// someone syncs, and one disk's sync does nothing for another.
type disk struct {
	t           *testing.T
	device, dir string
}

// newDisk makes a filesystem on one of the guest's spare disks, and mounts it at dir.
func newDisk(t *testing.T, device, dir, size string) disk {
	labtest.Require(t)
	d := disk{t: t, device: device, dir: dir}
	labtest.Run(t, "mke2fs", "-q", "-F", "-t", "ext4", "-b", "4096", "-m", "0", "-E", "nodiscard", device, size)
	require.NoError(t, os.Mkdir(dir, 0o700))
	d.mount()
	t.Cleanup(d.unmount)
	return d
}

func (d disk) mount() {
	require.NoError(d.t, unix.Mount(d.device, d.dir, "ext4", 0, "commit=3600,noauto_da_alloc"))
}

func (d disk) unmount() {
	harness.Wait(d.t, d.dir+" to be unmounted", func() bool { return unix.Unmount(d.dir, 0) == nil })
}

// cut stops the filesystem where it stands: what is only in memory never
// reaches the disk.
func (d disk) cut() {
	root, err := os.Open(d.dir)
	require.NoError(d.t, err)
	defer root.Close()
	require.NoError(d.t, unix.IoctlSetPointerInt(int(root.Fd()), ext4Shutdown, noLogFlush))
}

func (d disk) powerOn() {
	d.unmount()
	d.mount()
}

// fill takes every free block, until free is called.
func (d disk) fill() (free func()) {
	filler, err := os.Create(filepath.Join(d.dir, "filler"))
	require.NoError(d.t, err)
	defer filler.Close()
	unix.Sync() // so that no block is on its way to being free
	for size, step := int64(0), int64(64<<20); step >= 4096; {
		if err := unix.Fallocate(int(filler.Fd()), 0, size, step); err == nil {
			size += step
		} else {
			require.ErrorIs(d.t, err, unix.ENOSPC)
			step /= 2
		}
	}
	return func() {
		require.NoError(d.t, os.Remove(filler.Name()))
		unix.Sync()
	}
}
