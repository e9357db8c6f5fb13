package direct

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"testing/iotest"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/synvault/synvault/internal/objectstore/storetest"
)

func TestBorrowedBuffersAreAlignedApartAndFewOfThemLarge(t *testing.T) {
	for range 2 { // the second time, some are spares
		lent, total := map[uintptr]bool{}, 0
		var giveBacks []func()
		for range 2 * largeBuffers {
			buffer, giveBack, err := BorrowBuffer()
			require.NoError(t, err)
			address := uintptr(unsafe.Pointer(&buffer[0]))
			assert.Zero(t, address%hugePageBytes)
			assert.False(t, lent[address])
			buffer[len(buffer)-1], lent[address], giveBacks = 1, true, append(giveBacks, giveBack)
			total += len(buffer)
		}
		assert.Equal(t, largeBuffers*(largeBytes+hugePageBytes), total)
		for _, giveBack := range giveBacks {
			giveBack()
		}
	}
}

func TestALargeBufferIsUnmappedOnlyAfterItIsGivenBack(t *testing.T) {
	buffer, giveBack, err := BorrowBuffer()
	require.NoError(t, err)
	unmapped := func() bool {
		runtime.GC()
		return errors.Is(unix.Madvise(buffer, unix.MADV_NORMAL), unix.ENOMEM)
	}
	for range 3 {
		require.False(t, unmapped())
	}
	giveBack()
	require.Eventually(t, unmapped, time.Minute, time.Millisecond)
}

func TestCopyAtAnyOffsetAndLength(t *testing.T) {
	data := storetest.Random(largeBytes + 2*blockBytes)
	near := rapid.Custom(func(t *rapid.T) int {
		return rapid.SampledFrom([]int{1, blockBytes, largeBytes / 2, largeBytes}).Draw(t, "edge") + rapid.IntRange(-1, 1).Draw(t, "off by")
	})
	name := filepath.Join(t.TempDir(), "file")
	rapid.Check(t, func(t *rapid.T) {
		offset, length := near.Draw(t, "offset"), near.Draw(t, "length")
		file, err := os.Create(name)
		require.NoError(t, err)
		defer file.Close()
		require.NoError(t, file.Truncate(int64(offset)))
		size, err := Copy(File{file}, int64(offset), iotest.HalfReader(bytes.NewReader(data[:length])))
		require.NoError(t, err)
		require.Equal(t, int64(length), size)
		got, err := os.ReadFile(name)
		require.NoError(t, err)
		require.True(t, bytes.Equal(data[:length], got[offset:]))
	})
}

func TestMemoryThatIsNotAlignedIsWrittenAllTheSame(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "file"))
	require.NoError(t, err)
	defer file.Close()
	data := bytes.Repeat([]byte("abc"), 1<<20)[1:]
	n, err := File{file}.WriteAt(data, 0)
	require.NoError(t, err)
	require.Equal(t, len(data), n)
	got, err := os.ReadFile(file.Name())
	require.NoError(t, err)
	require.True(t, bytes.Equal(data, got))
}
