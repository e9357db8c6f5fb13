package storetest

import (
	"bytes"
	"context"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/objectstore"
)

func readsRanges(t *testing.T, store objectstore.Store) {
	object := Put(t, store, "a/digits", []byte("0123456789"))
	assert.Equal(t, int64(10), object.Size)
	ref := objectstore.Ref{Key: object.Key, Version: object.Version}
	found, err := store.Stat(t.Context(), ref)
	require.NoError(t, err)
	assert.Equal(t, object, found)

	for _, c := range []struct {
		offset, length int64
		want           string
	}{{0, -1, "0123456789"}, {3, 4, "3456"}, {7, -1, "789"}, {7, 99, "789"}, {4, 0, ""}, {10, -1, ""}, {99, 5, ""}} {
		assert.Equal(t, c.want, string(getRange(t, store, ref, c.offset, c.length)), "%+v", c)
	}
	Put(t, store, "empty", nil)
	assert.Empty(t, getRange(t, store, objectstore.Ref{Key: "empty"}, 0, 5))
}

func keepsNames(t *testing.T, store objectstore.Store) {
	const key = "a b/ü+%41&<?#=.zfs"
	Put(t, store, key, []byte("x"))
	assert.Equal(t, "x", string(Get(t, store, key)))
	requireKeys(t, store, "a b", key)
	require.NoError(t, store.RemoveAll(t.Context(), "a b"))
	requireKeys(t, store, "")
}

func reportsMissing(t *testing.T, store objectstore.Store) {
	Put(t, store, "a/longer", nil)
	for _, key := range []string{"a/long", "b/c"} {
		_, err := store.Stat(t.Context(), objectstore.Ref{Key: key})
		assert.ErrorIs(t, err, objectstore.ErrNotFound)
		_, err = store.Open(t.Context(), objectstore.Ref{Key: key}, 0, -1)
		assert.ErrorIs(t, err, objectstore.ErrNotFound)
	}
}

func createsOnce(t *testing.T, store objectstore.Store) {
	Put(t, store, "a/manifest.json", []byte("first"))
	var rivals sync.WaitGroup
	for range 4 {
		rivals.Go(func() {
			_, err := store.Create(t.Context(), "a/manifest.json", strings.NewReader("other"))
			assert.ErrorIs(t, err, objectstore.ErrExists)
		})
	}
	rivals.Wait()
	assert.Equal(t, "first", string(Get(t, store, "a/manifest.json")))
	requireKeys(t, store, "", "a/manifest.json")
}

func createsAllOrNothing(t *testing.T, store objectstore.Store) {
	for _, size := range []int{10, 2*PartBytes + 10} {
		data := Random(size)
		for _, failure := range []error{errSource, io.ErrUnexpectedEOF} {
			_, err := store.Create(t.Context(), "a/b", io.MultiReader(bytes.NewReader(data), iotest.ErrReader(failure)))
			assert.ErrorIs(t, err, failure)
			requireKeys(t, store, "")
		}
		_, err := store.Create(t.Context(), "a/b", iotest.HalfReader(bytes.NewReader(data)))
		require.NoError(t, err)
		assert.True(t, bytes.Equal(data, Get(t, store, "a/b")))
		require.NoError(t, store.Remove(t.Context(), "a/b"))
	}
}

func replaces(t *testing.T, store objectstore.Store) {
	for _, text := range []string{"the first", "second"} {
		require.NoError(t, store.Replace(t.Context(), "a/job.json", []byte(text)))
		assert.Equal(t, text, string(Get(t, store, "a/job.json")))
	}
	requireKeys(t, store, "", "a/job.json")
}

func listsFolders(t *testing.T, store objectstore.Store) {
	for _, key := range []string{"a/1", "a/b/c/2", "ab/3", "top"} {
		Put(t, store, key, []byte(key))
	}
	Upload(t, store, "a/unfinished", Parts([]byte("x"))...)
	requireKeys(t, store, "", "a/1", "a/b/c/2", "ab/3", "top")
	requireKeys(t, store, "a", "a/1", "a/b/c/2")
	requireKeys(t, store, "absent/folder")
	requireKeys(t, store, "top")
	for object, err := range store.List(t.Context(), "") {
		require.NoError(t, err)
		assert.Equal(t, int64(len(object.Key)), object.Size)
		break
	}
}

func removes(t *testing.T, store objectstore.Store) {
	for _, key := range []string{"a/1", "a/b/2", "ab/3", "ab/33"} {
		Put(t, store, key, nil)
	}
	inside, beside := Upload(t, store, "a/open"), Upload(t, store, "ab/open")
	for range 2 {
		require.NoError(t, store.RemoveAll(t.Context(), "a"))
		require.NoError(t, store.Remove(t.Context(), "ab/3"))
		require.NoError(t, store.Remove(t.Context(), "never/there"))
	}
	requireKeys(t, store, "", "ab/33")
	part := Parts([]byte("x"))[0]
	assert.ErrorIs(t, store.WritePart(t.Context(), inside, part), objectstore.ErrNotFound)
	assert.NoError(t, store.WritePart(t.Context(), beside, part))
}

func refusesBadKeys(t *testing.T, store objectstore.Store) {
	Put(t, store, "a/kept", nil)
	for _, key := range []string{"", ".", "..", "../x", "a/../../x", "/a", "a/", "a//kept", "a\x00"} {
		_, created := store.Create(t.Context(), key, strings.NewReader("x"))
		_, begun := store.Begin(t.Context(), key)
		_, opened := store.Open(t.Context(), objectstore.Ref{Key: key}, 0, -1)
		for _, err := range []error{created, begun, opened, store.Remove(t.Context(), key), store.RemoveAll(t.Context(), key)} {
			assert.ErrorIs(t, err, objectstore.ErrDenied, "%q", key)
		}
	}
	requireKeys(t, store, "", "a/kept")
}

func stopsWhenCancelled(t *testing.T, store objectstore.Store) {
	Put(t, store, "kept", nil)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, created := store.Create(ctx, "new", strings.NewReader("x"))
	_, listed := Keys(ctx, store, "")
	for _, err := range []error{created, listed, store.Remove(ctx, "kept")} {
		assert.ErrorIs(t, err, context.Canceled)
	}
	requireKeys(t, store, "", "kept")
}
