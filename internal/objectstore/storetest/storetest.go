// Package storetest holds every [objectstore.Store] to the same behaviour.
package storetest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/objectstore"
)

// PartBytes is the least that S3 takes for any part but the last.
const PartBytes = 5 << 20

var errSource = errors.New("the source broke")

// Run runs the suite. Each call of open gives an empty store.
func Run(t *testing.T, open func(*testing.T) objectstore.Store) {
	for name, check := range map[string]func(*testing.T, objectstore.Store){
		"reads any range":                 readsRanges,
		"keeps names as they are":         keepsNames,
		"reports what is missing":         reportsMissing,
		"creates once":                    createsOnce,
		"creates all or nothing":          createsAllOrNothing,
		"replaces":                        replaces,
		"lists a folder":                  listsFolders,
		"removes only what is named":      removes,
		"refuses keys outside its root":   refusesBadKeys,
		"stops when cancelled":            stopsWhenCancelled,
		"joins parts in any order":        joinsParts,
		"completes an empty upload":       completesEmpty,
		"refuses an upload that is short": refusesShortUpload,
		"fails a part with its source":    failsParts,
		"completes without replacing":     completesWithoutReplacing,
		"forgets an aborted upload":       aborts,
		"aborts all in a folder":          abortsAll,
	} {
		t.Run(name, func(t *testing.T) { check(t, open(t)) })
	}
}

// Random returns n bytes that do not compress, the same for each n.
func Random(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(n), byte(n >> 8), byte(n >> 16)}).Read(data) // never fails
	return data
}

// Put creates an object.
func Put(t *testing.T, store objectstore.Writer, key string, data []byte) objectstore.Object {
	t.Helper()
	object, err := store.Create(t.Context(), key, bytes.NewReader(data))
	require.NoError(t, err)
	return object
}

// Get returns all of an object.
func Get(t *testing.T, store objectstore.Reader, key string) []byte {
	t.Helper()
	return getRange(t, store, objectstore.Ref{Key: key}, 0, -1)
}

func getRange(t *testing.T, store objectstore.Reader, ref objectstore.Ref, offset, length int64) []byte {
	t.Helper()
	r, err := store.Open(t.Context(), ref, offset, length)
	require.NoError(t, err)
	defer r.Close()
	data, err := io.ReadAll(r)
	require.NoError(t, err)
	return data
}

// Keys lists a folder in order.
func Keys(ctx context.Context, store objectstore.Reader, folder string) ([]string, error) {
	var keys []string
	for object, err := range store.List(ctx, folder) {
		if err != nil {
			return nil, err
		}
		keys = append(keys, object.Key)
	}
	slices.Sort(keys)
	return keys, nil
}

func requireKeys(t *testing.T, store objectstore.Reader, folder string, want ...string) {
	t.Helper()
	keys, err := Keys(t.Context(), store, folder)
	require.NoError(t, err)
	require.Equal(t, want, keys)
}

// Parts cuts data into parts of [PartBytes].
func Parts(data []byte) []objectstore.Part {
	var parts []objectstore.Part
	for chunk := range slices.Chunk(data, PartBytes) {
		parts = append(parts, objectstore.PartOf(len(parts), int64(len(parts))*PartBytes, chunk))
	}
	return parts
}

// Upload begins an upload and writes the parts.
func Upload(t *testing.T, store objectstore.Uploader, key string, parts ...objectstore.Part) objectstore.Upload {
	t.Helper()
	upload, err := store.Begin(t.Context(), key)
	require.NoError(t, err)
	for _, part := range parts {
		require.NoError(t, store.WritePart(t.Context(), upload, part))
	}
	return upload
}
