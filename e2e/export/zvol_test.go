//go:build lab

package export

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/e2e/labtest"
)

const sector, largestBlock = 512, 128 << 10

// zvol is a device that stays open, since udev probes it after each close.
type zvol struct {
	t      *testing.T
	name   string
	device *os.File
	random *rand.Rand
}

func newZvol(t *testing.T, parent, compression, block string, seed uint64) *zvol {
	name := parent + "/" + compression + "-" + block
	labtest.Run(t, "zfs", "create", "-s", "-V", fmt.Sprint(6*largestBlock), "-b", block, "-o", "compression="+compression, name)
	device, err := os.OpenFile(labtest.Device(t, name), os.O_RDWR, 0)
	require.NoError(t, err)
	t.Cleanup(func() { _ = device.Close() })
	return &zvol{t: t, name: name, device: device, random: rand.New(rand.NewPCG(seed, 0))}
}

func (z *zvol) size() int64 {
	size, err := z.device.Seek(0, io.SeekEnd)
	require.NoError(z.t, err)
	return size
}

// change makes some writes, zero runs and discards, on and off block boundaries.
func (z *zvol) change(times int) {
	for range times {
		sectors := z.size() / sector
		offset := z.random.Int64N(sectors)
		length := sector * min(1+z.random.Int64N(2<<z.random.IntN(10)), sectors-offset)
		offset *= sector
		if z.random.IntN(4) == 0 {
			z.discard(offset, length)
			continue
		}
		_, err := z.device.WriteAt(z.content(int(length)), offset)
		require.NoError(z.t, err)
	}
	require.NoError(z.t, z.device.Sync())
}

// content is zeros, noise, text, or noise among zeros, which even zle compresses.
func (z *zvol) content(length int) []byte {
	data := make([]byte, length)
	switch z.random.IntN(4) {
	case 1:
		_, _ = rand.NewChaCha8([32]byte{byte(z.random.Uint64())}).Read(data)
	case 2:
		var text bytes.Buffer
		for text.Len() < length {
			fmt.Fprintf(&text, "one of the many lines on this disk is number %d\n", z.random.IntN(1000))
		}
		copy(data, text.Bytes())
	case 3:
		for at := 0; at < length; at += 1 + z.random.IntN(300) {
			data[at] = byte(z.random.Uint64())
		}
	}
	return data
}

func (z *zvol) discard(offset, length int64) {
	require.NoError(z.t, z.device.Sync())
	stretch := [2]int64{offset, length}
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, z.device.Fd(), unix.BLKDISCARD, uintptr(unsafe.Pointer(&stretch)))
	require.Zero(z.t, errno)
}

// read returns what ZFS holds, and not what the kernel has cached.
func (z *zvol) read() []byte {
	require.NoError(z.t, unix.IoctlSetInt(int(z.device.Fd()), unix.BLKFLSBUF, 0))
	data := make([]byte, z.size())
	_, err := z.device.ReadAt(data, 0)
	require.NoError(z.t, err)
	return data
}

// resize gives about half of the zvols a new size.
func resize(t *testing.T, zvols []*zvol, size int64) {
	argv := []string{"zfs", "set", fmt.Sprint("volsize=", size)}
	var chosen []*zvol
	for i, z := range zvols {
		if z.random.IntN(2) == 0 || i == 0 {
			argv, chosen = append(argv, z.name), append(chosen, z)
		}
	}
	labtest.Run(t, argv...)
	for _, z := range chosen {
		harness.Wait(t, "the new size of "+z.name, func() bool { return z.size() == size })
	}
}
