package directory

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/internal/objectstore/storetest"
)

func cachedBytes(t *testing.T, name string, size int) int {
	t.Helper()
	file, err := os.Open(name)
	require.NoError(t, err)
	defer file.Close()
	mapped, err := unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ, unix.MAP_SHARED)
	require.NoError(t, err)
	pages := make([]byte, size/os.Getpagesize())
	_, _, errno := unix.Syscall(unix.SYS_MINCORE, uintptr(unsafe.Pointer(&mapped[0])), uintptr(size), uintptr(unsafe.Pointer(&pages[0])))
	require.Zero(t, errno)
	require.NoError(t, unix.Munmap(mapped))
	return bytes.Count(pages, []byte{1}) * os.Getpagesize()
}

func TestAStreamThatIsReadDoesNotStayInThePageCache(t *testing.T) {
	const size = 4 * forgetBytes
	root, data := t.TempDir(), storetest.Random(size)
	store := New(root)
	_, err := store.Create(t.Context(), "stream", bytes.NewReader(data))
	require.NoError(t, err)
	if cachedBytes(t, filepath.Join(root, "stream"), size) == size {
		t.Skip("this filesystem keeps its files in memory")
	}

	stream, err := store.Open(t.Context(), objectstore.Ref{Key: "stream"}, 0, -1)
	require.NoError(t, err)
	defer stream.Close()
	got, err := io.ReadAll(stream)
	require.NoError(t, err)
	assert.True(t, bytes.Equal(data, got))
	// The kernel passes over pages that it has not yet put on its lists.
	assert.Less(t, cachedBytes(t, filepath.Join(root, "stream"), size), size/2)
}
