// Package stores tests stores and repositories on a real S3 server.
package stores

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/s3test"
	"github.com/synvault/synvault/internal/location"
	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/internal/objectstore/storetest"
	"github.com/synvault/synvault/pkg/events"
)

func openStore(t *testing.T, repository events.Repository) objectstore.Store {
	opened, err := location.Open(t.Context(), location.Request{
		Repository:  repository,
		Credentials: &location.Credentials{AccessKeyID: s3test.AccessKey, SecretAccessKey: s3test.SecretKey},
	})
	require.NoError(t, err)
	return opened.Store
}

func openBucket(t *testing.T, server *s3test.Server, bucket string) objectstore.Store {
	return openStore(t, events.Repository{Location: server.Location(bucket)})
}

// strict refuses what locked buckets on AWS and older compatible servers do.
func strict(r *http.Request) bool {
	for name := range r.Header {
		if strings.HasPrefix(name, "X-Amz-Checksum-") || name == "X-Amz-Sdk-Checksum-Algorithm" || name == "X-Amz-Trailer" {
			return true
		}
	}
	needsMD5 := r.Method == http.MethodPut && strings.Count(r.URL.Path, "/") > 1 || r.URL.Query().Has("delete")
	return needsMD5 && r.Header.Get("Content-MD5") == "" || strings.Contains(r.Header.Get("Content-Encoding"), "aws-chunked")
}

func startStrict(t *testing.T) *s3test.Server {
	server := s3test.Start(t)
	server.Inject(s3test.When(strict, s3test.Refuse(http.StatusBadRequest, "WrongChecksums")))
	return server
}

func TestConformance(t *testing.T) {
	t.Parallel()
	server := startStrict(t)
	storetest.Run(t, func(t *testing.T) objectstore.Store { return openBucket(t, server, server.Bucket(t)) })
}

func TestConformanceWithVersionsAndPrefix(t *testing.T) {
	t.Parallel()
	server := startStrict(t)
	storetest.Run(t, func(t *testing.T) objectstore.Store {
		bucket := server.LockedBucket(t, 0)
		storetest.Put(t, openBucket(t, server, bucket), "my/prefix-of-another", nil)
		return openBucket(t, server, bucket+"/my/prefix")
	})
}

func TestConformanceWithoutConditionsOrVersionListings(t *testing.T) {
	t.Parallel()
	server := s3test.Start(t)
	server.Inject(s3test.When(func(r *http.Request) bool {
		return r.Header.Get("If-None-Match") != "" || r.URL.Query().Has("versions")
	}, s3test.Refuse(http.StatusNotImplemented, "NotImplemented")))
	storetest.Run(t, func(t *testing.T) objectstore.Store { return openBucket(t, server, server.Bucket(t)) })
}

func TestEveryRequestSurvivesALostAnswer(t *testing.T) {
	t.Parallel()
	server, data := s3test.Start(t), []byte("stream")
	for n, fired := int32(1), true; fired; n++ {
		store := openBucket(t, server, server.LockedBucket(t, 0))
		var requests atomic.Int32
		server.Inject(s3test.When(func(*http.Request) bool { return requests.Add(1) == n }, s3test.LoseAnswer))

		_, err := store.Complete(t.Context(), storetest.Upload(t, store, "run/stream", storetest.Parts(data)...), int64(len(data)))
		require.NoError(t, err, "request %d", n)
		storetest.Put(t, store, "run/manifest.json", data)
		require.Equal(t, data, storetest.Get(t, store, "run/stream"))
		require.NoError(t, store.RemoveAll(t.Context(), "run"))
		fired = requests.Load() >= n
	}
}

func TestPartThatChangesOnTheWayIsSentAgain(t *testing.T) {
	t.Parallel()
	server := s3test.Start(t)
	store := openBucket(t, server, server.Bucket(t))
	server.Inject(s3test.When(s3test.Once(s3test.IsPart), func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		_, _ = io.Copy(io.Discard, r.Body)
		r.Body = io.NopCloser(strings.NewReader("evil"))
		next.ServeHTTP(w, r)
	}))
	_, err := store.Complete(t.Context(), storetest.Upload(t, store, "stream", storetest.Parts([]byte("good"))...), 4)
	require.NoError(t, err)
	assert.Equal(t, "good", string(storetest.Get(t, store, "stream")))
}

func TestCreateLosesARaceThatBeginsAfterItLooked(t *testing.T) {
	t.Parallel()
	server := s3test.Start(t)
	store := openBucket(t, server, server.Bucket(t))
	isPut := func(r *http.Request) bool { return r.Method == http.MethodPut }
	server.Inject(s3test.When(s3test.Once(isPut), func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		assert.NoError(t, store.Replace(r.Context(), "manifest.json", []byte("rival")))
		next.ServeHTTP(w, r)
	}))
	_, err := store.Create(t.Context(), "manifest.json", strings.NewReader("ours"))
	assert.ErrorIs(t, err, objectstore.ErrExists)
	assert.Equal(t, "rival", string(storetest.Get(t, store, "manifest.json")))
}

func TestDownloadGoesOnFromWhereItBroke(t *testing.T) {
	t.Parallel()
	server, data := s3test.Start(t), storetest.Random(1<<20)
	store := openBucket(t, server, server.Bucket(t))
	storetest.Put(t, store, "stream", data)

	// No answer is long enough for a download that started again to finish.
	server.Inject(s3test.CutAfter(300_000))
	assert.True(t, bytes.Equal(data, storetest.Get(t, store, "stream")))

	r, err := store.Open(t.Context(), objectstore.Ref{Key: "stream"}, 7, 900_000)
	require.NoError(t, err)
	defer r.Close()
	require.NoError(t, store.Replace(t.Context(), "stream", make([]byte, len(data))))
	got, err := io.ReadAll(r)
	assert.ErrorContains(t, err, "replaced while it was being read")
	assert.True(t, bytes.Equal(data[7:300_007], got))
}

func TestCancelledCreateLeavesNoParts(t *testing.T) {
	t.Parallel()
	server := s3test.Start(t)
	bucket := server.Bucket(t)
	ctx, cancel := context.WithCancel(t.Context())
	server.Inject(s3test.When(func(r *http.Request) bool { return r.URL.Query().Get("partNumber") == "3" },
		func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			cancel()
			s3test.Hang(w, r, next)
		}))
	_, err := openBucket(t, server, bucket).Create(ctx, "segment", bytes.NewReader(make([]byte, 3*storetest.PartBytes)))
	assert.ErrorIs(t, err, context.Canceled)
	assert.Empty(t, server.OpenUploads(t, bucket))
	assert.Empty(t, server.Versions(t, bucket))
}

func TestMissingBucketIsNotAMissingObject(t *testing.T) {
	t.Parallel()
	store := openBucket(t, s3test.Start(t), "absent")
	_, stated := store.Stat(t.Context(), objectstore.Ref{Key: "a"})
	_, listed := storetest.Keys(t.Context(), store, "")
	for _, err := range []error{stated, listed, store.Remove(t.Context(), "a")} {
		assert.ErrorContains(t, err, "the bucket absent does not exist")
		assert.NotErrorIs(t, err, objectstore.ErrNotFound)
	}
}
