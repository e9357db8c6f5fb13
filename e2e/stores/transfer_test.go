package stores

import (
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/e2e/s3test"
	"github.com/synvault/synvault/internal/app"
)

func partNumber(r *http.Request) int {
	number, _ := strconv.Atoi(r.URL.Query().Get("partNumber"))
	return number
}

// The test is not parallel until the outage has begun, so that the others run during it.
func TestLongOutageOnlyPausesABackup(t *testing.T) {
	const outage = 30 * time.Second
	server, h := s3test.Start(t), newHost(t)
	h.Source("counted", "tee -a read < data")
	h.Run("repo", "add", "main", server.Location(server.Bucket(t)))
	h.Run("job", "add", "db", "cmd:counted", "--repo", "main")
	data := h.RandomFile("data", 9*harness.Segment)

	var began atomic.Pointer[time.Time]
	server.Inject(s3test.When(func(r *http.Request) bool {
		if partNumber(r) == 3 {
			began.CompareAndSwap(nil, new(time.Now()))
		}
		return began.Load() != nil && time.Since(*began.Load()) < outage
	}, s3test.Drop))
	run := h.Start("job", "run", "db")
	harness.Wait(t, "the outage", func() bool { return began.Load() != nil })
	t.Parallel()

	result := run.Wait()
	require.Zero(t, result.Status, result.Stderr)
	runs := h.Runs()
	require.Len(t, runs, 1)
	assert.Greater(t, runs[0].FinishedAt.Sub(*began.Load()), outage)
	read, err := os.Stat(h.Path("read"))
	require.NoError(t, err)
	assert.Equal(t, int64(len(data)), read.Size())
	h.written[string(runs[0].ID)] = data
	h.requireRestores()
}

func TestStreamLongerThanThePartLimit(t *testing.T) {
	t.Parallel()
	server := s3test.Start(t)
	server.Inject(s3test.When(func(r *http.Request) bool { return partNumber(r) > 2 || strict(r) }, s3test.Refuse(http.StatusBadRequest, "InvalidArgument")))
	bucket := server.Bucket(t)
	h := newHost(t, "segments_per_object = 2").withJob(server.Location(bucket))
	h.backUp(4 * harness.Segment)
	h.backUp(4*harness.Segment + 1)
	h.requireRestores()
	h.Run("verify")

	folder, point := filepath.Join(server.Dir, bucket), h.Points()[1]
	stream, files := harness.StreamFile(t, folder, point, 0), contents(t, folder)
	joined := files[stream] + files[stream+".1"] + files[stream+".2"]
	assert.True(t, joined == string(h.written[string(point.ID)]), "cat rejoins the pieces") //nolint:testifylint // too long to print

	h.Run("prune", "db")
	assert.Len(t, server.Versions(t, bucket), 6, "repository.json, job.json, a manifest and three pieces")
}

func TestRunThatIsStoppedLeavesNoBilledParts(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		server := s3test.Start(t)
		bucket := server.Bucket(t)
		h := newHost(t).withJob(server.Location(bucket))
		h.RandomFile("data", 3*harness.Segment)
		var third atomic.Bool
		server.Inject(s3test.When(func(r *http.Request) bool { return partNumber(r) == 3 }, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			third.Store(true)
			s3test.Hang(w, r, next)
		}))
		run := h.Start("job", "run", "db")
		harness.Wait(t, "the third part", third.Load)
		require.NotEmpty(t, server.OpenUploads(t, bucket))
		foreign := "synvirt/v1/another-job/run/streams/00"
		_, err := openBucket(t, server, bucket).Begin(t.Context(), foreign)
		require.NoError(t, err)

		run.Signal(signal)
		require.NotZero(t, run.Wait().Status)
		if signal == syscall.SIGKILL {
			h.Serve()
			harness.Wait(t, "the sweep", func() bool { return h.Runs()[0].Settled })
		}
		assert.Equal(t, []string{foreign}, server.OpenUploads(t, bucket), signal)
		assert.Empty(t, h.Points())
	}
}

func TestBucketAsStaging(t *testing.T) {
	t.Parallel()
	server := startStrict(t)
	staging := server.LockedBucket(t, 0)
	h := newHost(t, "location = "+strconv.Quote(server.Location(staging+"/staging"))).withJob(t.TempDir())
	h.backUp(2*harness.Segment + 1)
	h.requireRestores()
	assert.Empty(t, server.Versions(t, staging))
	assert.Empty(t, server.OpenUploads(t, staging))
	assert.NoDirExists(t, h.Path("state", "staging"))
}

func TestRestoreAndVerifyGetThroughBrokenDownloads(t *testing.T) {
	t.Parallel()
	server := s3test.Start(t)
	h := newHost(t).withJob(server.Location(server.Bucket(t)))
	h.backUp(harness.Segment + 1)
	var resumed atomic.Bool
	server.Inject(s3test.When(func(r *http.Request) bool {
		resumed.CompareAndSwap(false, strings.HasPrefix(r.Header.Get("Range"), "bytes=3145728-"))
		return strings.Contains(r.URL.Path, "/streams/")
	}, s3test.CutAfter(1<<20)))
	h.Run("verify")
	h.requireRestores()
	assert.True(t, resumed.Load())
}

func TestBandwidthLimitAndCapacityWarning(t *testing.T) {
	t.Parallel()
	eachBackEnd(t, func(t *testing.T, location, _ string) {
		h := newHost(t).withJob(location, "--capacity", "150kB")
		assert.Empty(t, h.backUp(100_000).Warnings)
		h.Run("repo", "edit", "main", "--bandwidth", "100kB")
		run := h.backUp(100_000)
		assert.Less(t, run.ThroughputBPS, int64(110_000))
		require.Len(t, run.Warnings, 1)
		assert.Contains(t, run.Warnings[0], "limit")
		assert.Equal(t, int64(200_000), h.JSON[[]app.Repository]("repo", "list")[0].UsedBytes)
	})
}
