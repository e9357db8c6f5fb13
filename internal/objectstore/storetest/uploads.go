package storetest

import (
	"bytes"
	"context"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/objectstore"
)

func joinsParts(t *testing.T, store objectstore.Store) {
	data := Random(2*PartBytes + 4099)
	parts := Parts(data)
	upload := Upload(t, store, "a/stream", parts[1])
	var writers sync.WaitGroup
	for _, part := range slices.Backward(parts) {
		writers.Go(func() { assert.NoError(t, store.WritePart(t.Context(), upload, part)) })
	}
	writers.Wait()

	object, err := store.Complete(t.Context(), upload, int64(len(data)))
	require.NoError(t, err)
	assert.Equal(t, int64(len(data)), object.Size)
	again, err := store.Complete(t.Context(), upload, int64(len(data)))
	require.NoError(t, err)
	assert.Equal(t, object, again)

	assert.ErrorIs(t, store.WritePart(t.Context(), upload, parts[2]), objectstore.ErrNotFound)
	assert.NoError(t, store.Abort(t.Context(), upload))
	assert.True(t, bytes.Equal(data, Get(t, store, "a/stream")))
}

func completesEmpty(t *testing.T, store objectstore.Store) {
	_, err := store.Complete(t.Context(), Upload(t, store, "stream"), 0)
	require.NoError(t, err)
	assert.Empty(t, Get(t, store, "stream"))
}

func refusesShortUpload(t *testing.T, store objectstore.Store) {
	parts := Parts(Random(PartBytes + 1))
	upload := Upload(t, store, "stream", parts[0])
	_, err := store.Complete(t.Context(), upload, PartBytes+1)
	require.Error(t, err)
	requireKeys(t, store, "")

	require.NoError(t, store.WritePart(t.Context(), upload, parts[1]))
	_, err = store.Complete(t.Context(), upload, PartBytes+1)
	assert.NoError(t, err)
}

func failsParts(t *testing.T, store objectstore.Store) {
	upload := Upload(t, store, "stream")
	write := func(text string, end error) error {
		return store.WritePart(t.Context(), upload, objectstore.Part{Size: 4, Open: func() (io.ReadCloser, error) {
			return io.NopCloser(io.MultiReader(strings.NewReader(text), iotest.ErrReader(end))), nil
		}})
	}
	assert.ErrorIs(t, write("evil", errSource), errSource)
	assert.Error(t, write("few", io.EOF))
	assert.Error(t, write("too many", io.EOF))
	require.NoError(t, write("good", io.EOF))

	_, err := store.Complete(t.Context(), upload, 4)
	require.NoError(t, err)
	assert.Equal(t, "good", string(Get(t, store, "stream")))
}

func completesWithoutReplacing(t *testing.T, store objectstore.Store) {
	first := Upload(t, store, "stream", Parts([]byte("first"))...)
	other := Upload(t, store, "stream", Parts([]byte("other"))...)
	_, err := store.Complete(t.Context(), first, 5)
	require.NoError(t, err)
	_, err = store.Complete(t.Context(), other, 5)
	assert.ErrorIs(t, err, objectstore.ErrExists)
	assert.Equal(t, "first", string(Get(t, store, "stream")))
}

func aborts(t *testing.T, store objectstore.Store) {
	part := Parts([]byte("x"))[0]
	upload := Upload(t, store, "a/stream", part)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for range 2 {
		require.NoError(t, store.Abort(cancelled, upload))
	}
	assert.ErrorIs(t, store.WritePart(t.Context(), upload, part), objectstore.ErrNotFound)
	_, err := store.Complete(t.Context(), upload, 1)
	assert.ErrorIs(t, err, objectstore.ErrNotFound)
	requireKeys(t, store, "")
}

func abortsAll(t *testing.T, store objectstore.Store) {
	Put(t, store, "a/b/done", nil)
	inside, beside := Upload(t, store, "a/b/done"), Upload(t, store, "ab/open")
	require.NoError(t, store.AbortAll(t.Context(), "a"))
	require.NoError(t, store.AbortAll(t.Context(), "never/there"))
	part := Parts([]byte("x"))[0]
	assert.ErrorIs(t, store.WritePart(t.Context(), inside, part), objectstore.ErrNotFound)
	assert.NoError(t, store.WritePart(t.Context(), beside, part))
	requireKeys(t, store, "", "a/b/done")
}
