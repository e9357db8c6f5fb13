package directory

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/direct"
	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/internal/objectstore/storetest"
)

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) objectstore.Store { return New(t.TempDir()) })
}

func TestScratchConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) objectstore.Store { return NewScratch(t.TempDir(), 1) })
}

func TestMissingRootIsAnOutageAndIsNotMade(t *testing.T) {
	root := filepath.Join(t.TempDir(), "unplugged")
	store := New(root)
	_, created := store.Create(t.Context(), "a/b", strings.NewReader("x"))
	_, opened := store.Open(t.Context(), objectstore.Ref{Key: "a/b"}, 0, -1)
	_, listed := storetest.Keys(t.Context(), store, "")
	for _, err := range []error{created, opened, listed, store.Remove(t.Context(), "a/b")} {
		assert.ErrorContains(t, err, root)
		assert.NotErrorIs(t, err, objectstore.ErrNotFound)
	}
	assert.NoDirExists(t, root)
}

func TestLinksDoNotLeadOutOfTheRoot(t *testing.T) {
	root, outside := t.TempDir(), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(outside, "kept"), []byte("x"), 0o600))
	require.NoError(t, os.Symlink(outside, filepath.Join(root, "link")))
	store := New(root)

	_, err := store.Create(t.Context(), "link/new", strings.NewReader("x"))
	assert.Error(t, err)
	_, err = store.Open(t.Context(), objectstore.Ref{Key: "link/kept"}, 0, -1)
	assert.Error(t, err)
	assert.Error(t, store.Remove(t.Context(), "link/kept"))
	assert.NoError(t, store.RemoveAll(t.Context(), "link"))
	assert.Equal(t, []string{"kept"}, files(t, outside))
}

func TestFilesArePrivate(t *testing.T) {
	root := t.TempDir()
	storetest.Put(t, New(root), "a/b", []byte("x"))
	for name, want := range map[string]fs.FileMode{"a": 0o700, "a/b": 0o600} {
		info, err := os.Stat(filepath.Join(root, name))
		require.NoError(t, err)
		assert.Equal(t, want, info.Mode().Perm(), name)
	}
}

func TestScratchKeepsItsFloorFree(t *testing.T) {
	root := t.TempDir()
	_, err := NewScratch(root, math.MaxInt64).Create(t.Context(), "segment", strings.NewReader("x"))
	assert.ErrorIs(t, err, objectstore.ErrFull)
	assert.Empty(t, files(t, root))
}

func TestFullDisk(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	require.NoError(t, err)
	defer full.Close()
	_, err = direct.Copy(directFile{full}, 0, bytes.NewReader(make([]byte, 3<<20)))
	assert.ErrorIs(t, err, objectstore.ErrFull)
}

func TestSourceFailuresAreNotTakenForTheDisks(t *testing.T) {
	_, err := New(t.TempDir()).Create(t.Context(), "a", iotest.ErrReader(syscall.ENOSPC))
	assert.ErrorIs(t, err, syscall.ENOSPC)
	assert.NotErrorIs(t, err, objectstore.ErrFull)
}

func TestCreateThatWasGivenUpPublishesNothing(t *testing.T) {
	root := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	_, err := New(root).Create(ctx, "manifest.json", io.MultiReader(strings.NewReader("{}"), atEnd(cancel)))
	assert.ErrorIs(t, err, context.Canceled)
	assert.Empty(t, files(t, root))
}

// atEnd is an empty reader that does something when it is read.
type atEnd func()

func (do atEnd) Read([]byte) (int, error) {
	do()
	return 0, io.EOF
}

func TestCompleteFinishesALinkThatACrashLeft(t *testing.T) {
	root := t.TempDir()
	store := New(root)
	upload, err := store.Begin(t.Context(), "stream")
	require.NoError(t, err)
	require.NoError(t, os.Link(filepath.Join(root, partName(upload)), filepath.Join(root, "stream")))
	_, err = store.Complete(t.Context(), upload, 0)
	require.NoError(t, err)
	assert.Equal(t, []string{"stream"}, files(t, root))
}

func TestWriteClearsWhatACrashLeftOfItsKeyAlone(t *testing.T) {
	root := t.TempDir()
	store := New(root)
	other := storetest.Upload(t, store, "job.json.1")
	storetest.Upload(t, store, "job.json")
	storetest.Put(t, store, "job.json", nil)
	assert.Equal(t, []string{"job.json", partName(other)}, files(t, root))

	storetest.Upload(t, store, "job.json")
	require.NoError(t, store.Replace(t.Context(), "job.json", nil))
	assert.Equal(t, []string{"job.json", partName(other)}, files(t, root))
}

func TestCreateThatIsOvertakenFindsItsKeyTaken(t *testing.T) {
	store := New(t.TempDir())
	_, err := store.Create(t.Context(), "a", atEnd(func() { storetest.Put(t, store, "a", []byte("rival")) }))
	assert.ErrorIs(t, err, objectstore.ErrExists)
	assert.Equal(t, "rival", string(storetest.Get(t, store, "a")))
}

func files(t *testing.T, folder string) []string {
	names, err := fs.Glob(os.DirFS(folder), "*")
	require.NoError(t, err)
	return names
}
