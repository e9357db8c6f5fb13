package stores

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/e2e/s3test"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/objectstore"
)

func TestImmutabilityIsClaimedOnlyWhenItHolds(t *testing.T) {
	t.Parallel()
	server := s3test.Start(t)
	for _, bucket := range []string{server.Bucket(t), server.LockedBucket(t, 0)} {
		h := newHost(t).withJob(server.Location(bucket))
		tested := h.JSON[app.Repository]("repo", "test", "main")
		assert.False(t, tested.Locked)
		assert.Contains(t, strings.Join(tested.Warnings, ""), "points are not immutable")

		h.backUp(100)
		h.backUp(100)
		assert.Nil(t, h.Points()[0].ImmutableUntil)
		h.Run("prune", "db")
		assert.Len(t, server.Versions(t, bucket), 4, "repository.json, job.json and one point, with no marker")
	}
}

func TestLockedPointsOutliveStolenKeys(t *testing.T) {
	t.Parallel()
	server := startStrict(t)
	location := server.Location("vault")
	h := newHost(t).withJob(location, "--create-bucket", "--lock-days", "3")
	h.Run("repo", "edit", "main", "--lock-days", "30")
	h.Run("repo", "test", "main")
	h.backUp(100)
	h.backUp(harness.Segment + 1)
	assert.True(t, h.repository("main").Locked)
	assert.Contains(t, h.Run("prune", "db", "--dry-run"), "locked")
	h.Run("prune", "db")

	store := openBucket(t, server, "vault")
	identity, err := store.Stat(t.Context(), objectstore.Ref{Key: "synvirt/v1/repository.json"})
	require.NoError(t, err)
	assertDaysAhead(t, 30, identity.LockedUntil)
	for _, key := range server.Versions(t, "vault") {
		assert.NotContains(t, key, "synvault-test")
		if !strings.HasSuffix(key, "options.json") {
			require.NoError(t, store.Replace(t.Context(), key, []byte("pay up")))
		}
		server.Hide(t, "vault", key)
	}
	h.BurnDown()

	assert.Equal(t, 30, h.JSON[app.Repository]("repo", "add", "main", location, "--existing").LockDays)
	h.requireRestores()
	for _, point := range h.Points() {
		require.NotNil(t, point.ImmutableUntil)
		assertDaysAhead(t, 30, *point.ImmutableUntil)
	}
}

func TestBucketsOwnRetentionStopsNoBackup(t *testing.T) {
	t.Parallel()
	t.Run("shown on the objects", func(t *testing.T) {
		t.Parallel()
		outlastOwnRetention(t, startStrict(t), "Object Lock keeps 1 point")
	})
	t.Run("hidden", func(t *testing.T) {
		t.Parallel()
		server := s3test.Start(t)
		server.Inject(s3test.HideLocks)
		outlastOwnRetention(t, server, "under Object Lock")
	})
}

func outlastOwnRetention(t *testing.T, server *s3test.Server, pruneWarning string) {
	bucket := server.LockedBucket(t, 30)
	h := newHost(t).withJob(server.Location(bucket))
	tested := h.JSON[app.Repository]("repo", "test", "main")
	assert.True(t, tested.Locked)
	assert.Contains(t, strings.Join(tested.Warnings, ""), "keeps the test objects")
	h.backUp(100)
	h.backUp(100)
	assert.Contains(t, h.Try("prune", "db").Stderr, pruneWarning)
	h.backUp(100)

	server.Hide(t, bucket, h.Points()[len(h.Points())-1].ManifestPath)
	h.BurnDown()
	h.Run("repo", "add", "main", server.Location(bucket), "--existing")
	h.requireRestores()
}

func TestCopyGetsPastLockedRemains(t *testing.T) {
	t.Parallel()
	server := s3test.Start(t)
	h := newHost(t).withJob(t.TempDir())
	h.withCopy(server.Location("vault"), "--create-bucket", "--lock-days", "1")

	// The first copy stops short of its manifest, and the second just after it.
	server.Inject(s3test.When(s3test.IsCommit, s3test.Deny))
	require.NotEmpty(t, h.backUp(100).Warnings)
	server.Inject(s3test.When(s3test.IsCommit, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		server.Inject(s3test.Deny)
		next.ServeHTTP(w, r)
	}))
	require.NotEmpty(t, h.backUp(100).Warnings)
	server.Mend()

	h.backUp(100)
	h.requireRestores("--repo", "copy")
}
