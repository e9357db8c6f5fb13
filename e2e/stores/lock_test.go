package stores

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/e2e/s3test"
	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/internal/objectstore/storetest"
	"github.com/synvault/synvault/pkg/events"
)

const day = 24 * time.Hour

func assertDaysAhead(t *testing.T, days int, until time.Time) {
	t.Helper()
	assert.WithinDuration(t, time.Now().Add(time.Duration(days)*day), until, time.Hour)
}

func TestLockingIsWhatTheServerConfirms(t *testing.T) {
	t.Parallel()
	server := s3test.Start(t)
	for bucket, want := range map[string]objectstore.Locking{
		server.Bucket(t):           {},
		server.LockedBucket(t, 0):  {Enabled: true},
		server.LockedBucket(t, 30): {Enabled: true, Default: 30 * day},
	} {
		got, err := openBucket(t, server, bucket).Locking(t.Context())
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestLocksAreSetAndOnlyEverExtended(t *testing.T) {
	t.Parallel()
	server := startStrict(t)
	store := openStore(t, events.Repository{Location: server.Location(server.LockedBucket(t, 0)), LockDays: 3})
	inParts, err := store.Complete(t.Context(), storetest.Upload(t, store, "run/stream", storetest.Parts([]byte("x"))...), 1)
	require.NoError(t, err)

	for _, object := range []objectstore.Object{inParts, storetest.Put(t, store, "run/manifest.json", []byte("x"))} {
		require.NotEmpty(t, object.Version)
		assertDaysAhead(t, 3, object.LockedUntil)
		ref := objectstore.Ref{Key: object.Key, Version: object.Version}
		require.NoError(t, store.Retain(t.Context(), ref, time.Now().Add(9*day)))
		require.NoError(t, store.Retain(t.Context(), ref, time.Now().Add(5*day)))
		assert.ErrorIs(t, store.Remove(t.Context(), object.Key), objectstore.ErrLocked)
		object, err = store.Stat(t.Context(), ref)
		require.NoError(t, err)
		assertDaysAhead(t, 9, object.LockedUntil)
	}
	assert.ErrorIs(t, store.RemoveAll(t.Context(), "run"), objectstore.ErrLocked)
}

func TestObjectsAreSeenPastDeleteMarkersAndRemovedByVersion(t *testing.T) {
	t.Parallel()
	server := s3test.Start(t)
	bucket := server.LockedBucket(t, 0)
	store := openBucket(t, server, bucket)
	first := storetest.Put(t, store, "run/a", []byte("first"))
	require.NoError(t, store.Replace(t.Context(), "run/a", []byte("second")))
	server.Hide(t, bucket, "run/a")

	keys, err := storetest.Keys(t.Context(), store, "run")
	require.NoError(t, err)
	assert.Equal(t, []string{"run/a"}, keys)
	assert.Equal(t, "second", string(storetest.Get(t, store, "run/a")))
	_, err = store.Create(t.Context(), "run/a", strings.NewReader("third"))
	assert.ErrorIs(t, err, objectstore.ErrExists)

	r, err := store.Open(t.Context(), objectstore.Ref{Key: "run/a", Version: first.Version}, 0, -1)
	require.NoError(t, err)
	defer r.Close()
	recorded, err := io.ReadAll(r)
	require.NoError(t, err)
	assert.Equal(t, "first", string(recorded))

	require.NoError(t, store.Remove(t.Context(), "run/a"))
	assert.Empty(t, server.Versions(t, bucket))
}

func TestVersionsFromAnotherBucketMeanTheNewest(t *testing.T) {
	t.Parallel()
	server := s3test.Start(t)
	original := storetest.Put(t, openBucket(t, server, server.LockedBucket(t, 0)), "stream", []byte("x"))
	for _, bucket := range []string{server.Bucket(t), server.LockedBucket(t, 0)} {
		store := openBucket(t, server, bucket)
		copied := storetest.Put(t, store, "stream", []byte("x"))
		for _, version := range []string{original.Version, "3sL4kqtJlcpXroDTDmJ.rmSpXd3dIbrHY"} {
			found, err := store.Stat(t.Context(), objectstore.Ref{Key: "stream", Version: version})
			require.NoError(t, err)
			assert.Equal(t, copied, found)
		}
	}
}

func TestDeleteThatOnlyHidesIsReported(t *testing.T) {
	t.Parallel()
	server := s3test.Start(t)
	store := openBucket(t, server, server.LockedBucket(t, 0))
	server.Inject(s3test.When(func(r *http.Request) bool { return r.URL.Query().Has("versions") }, s3test.Deny))
	storetest.Put(t, store, "a", []byte("x"))
	assert.ErrorContains(t, store.Remove(t.Context(), "a"), "s3:ListBucketVersions")
}

func TestLockedObjectGoesOnceItsLockLapses(t *testing.T) {
	t.Parallel()
	server := s3test.Start(t)
	bucket := server.LockedBucket(t, 0)
	store := openBucket(t, server, bucket)
	storetest.Put(t, store, "run/a", []byte("x"))
	until := time.Now().Add(5 * time.Second)
	require.NoError(t, store.Retain(t.Context(), objectstore.Ref{Key: "run/a"}, until))
	server.Hide(t, bucket, "run/a")

	var err error
	require.Eventually(t, func() bool {
		err = store.RemoveAll(t.Context(), "run")
		return !errors.Is(err, objectstore.ErrLocked)
	}, harness.Patience, 250*time.Millisecond)
	require.NoError(t, err)
	assert.True(t, time.Now().After(until))
	assert.Empty(t, server.Versions(t, bucket))
}
