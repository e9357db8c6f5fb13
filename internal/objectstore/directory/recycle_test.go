package directory

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/objectstore"
)

func TestARecycledFileIsWrittenOverOnlyOnceNobodyReadsIt(t *testing.T) {
	root := t.TempDir()
	store := NewPrivateScratch(root, 1)
	create := func(key, text string) os.FileInfo {
		_, err := store.Create(t.Context(), key, strings.NewReader(text))
		require.NoError(t, err)
		stored, err := os.ReadFile(filepath.Join(root, key))
		require.NoError(t, err)
		require.Equal(t, text, string(stored))
		info, err := os.Stat(filepath.Join(root, key))
		require.NoError(t, err)
		return info
	}

	first := create("task/1", "a long first segment")
	// The link keeps the filesystem from giving a new file the same number.
	require.NoError(t, os.Link(filepath.Join(root, "task/1"), filepath.Join(root, "link")))
	require.NoError(t, store.Recycle(t.Context(), "task/1"))
	_, err := store.Open(t.Context(), objectstore.Ref{Key: "task/1"}, 0, -1)
	require.ErrorIs(t, err, objectstore.ErrNotFound)
	require.True(t, os.SameFile(first, create("task/2", "the second")))

	late, err := store.Open(t.Context(), objectstore.Ref{Key: "task/2"}, 0, -1)
	require.NoError(t, err)
	defer late.Close()
	require.NoError(t, store.Recycle(t.Context(), "task/2"))
	create("task/3", "the third")
	read, err := io.ReadAll(late)
	require.NoError(t, err)
	require.Equal(t, "the second", string(read))
	require.Equal(t, []string{"3"}, files(t, filepath.Join(root, "task")))
}

func TestAFileThatWasRecycledWhileItWasOpenedIsNotRead(t *testing.T) {
	store := NewPrivateScratch(t.TempDir(), 1)
	_, err := store.Create(t.Context(), "task/1", strings.NewReader("first"))
	require.NoError(t, err)
	tree, err := store.enter(t.Context())
	require.NoError(t, err)
	defer tree.Close()
	opened, err := tree.Open("task/1")
	require.NoError(t, err)
	defer opened.Close()

	require.NoError(t, store.Recycle(t.Context(), "task/1"))
	for _, key := range []string{"task/2", "task/1"} {
		_, err = store.Create(t.Context(), key, strings.NewReader(key))
		require.NoError(t, err)
	}
	require.ErrorIs(t, tree.keepFromReuse("task/1", opened), os.ErrNotExist)
}

// A child has its parent's descriptors until it has started its program.
func TestAWritersDescriptorKeepsNoReaderOut(t *testing.T) {
	store := NewPrivateScratch(t.TempDir(), 1)
	_, err := store.Create(t.Context(), "task/1", strings.NewReader("first"))
	require.NoError(t, err)
	require.NoError(t, store.Recycle(t.Context(), "task/1"))
	tree, err := store.enter(t.Context())
	require.NoError(t, err)
	defer tree.Close()
	inherited := tree.reuse("task/2")
	require.NotNil(t, inherited)
	defer inherited.Close()

	reader, err := store.Open(t.Context(), objectstore.Ref{Key: "task/2"}, 0, -1)
	require.NoError(t, err)
	require.NoError(t, reader.Close())
}
