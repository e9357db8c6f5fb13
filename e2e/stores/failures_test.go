package stores

import (
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/e2e/s3test"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/pkg/events"
)

func TestAddNamesTheCause(t *testing.T) {
	t.Parallel()
	server, h := s3test.Start(t), newHost(t)
	good := server.Location(server.Bucket(t))
	for _, c := range []struct{ location, variable, want string }{
		{good, "AWS_SECRET_ACCESS_KEY=mistyped", "the secret key does not belong"},
		{good, "AWS_ACCESS_KEY_ID=mistyped", "does not know this access key"},
		{good, "AWS_SECRET_ACCESS_KEY=", "set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"},
		{good + "&region=eu-west-1", "A=", "wrong region"},
		{server.Location("absent"), "A=", "the bucket absent does not exist"},
	} {
		h.Env = append(s3test.Env(), c.variable)
		assert.Contains(t, h.Fail("repo", "add", "main", c.location, "--key-out", "key"), c.want)
		require.NoFileExists(t, h.Path("key"), "an unused key would be in the way of the next try")
	}
	assert.Contains(t, h.Fail("repo", "add", "main", good, "--lock-days", "1"), "would protect nothing")
	h.withJob(server.Location("absent"), "--create-bucket").backUp(100)
	h.requireRestores()
}

func TestKeyIsNeverOverwrittenAndAWrongOneIsNamed(t *testing.T) {
	t.Parallel()
	h := newHost(t).withJob(t.TempDir(), "--key-out", "key")
	h.backUp(100)
	assert.Contains(t, h.Fail("repo", "add", "second", t.TempDir(), "--key-out", "key"), "already exists")
	h.Run("repo", "add", "second", t.TempDir(), "--key-out", "other")

	assert.Contains(t, h.Fail("restore", "db", "--output", "out"), "--identity")
	assert.Contains(t, h.Fail("restore", "db", "--output", "out", "--identity", "other"), "wrong key")
	assert.NoFileExists(t, h.Path("out"))
	assert.Equal(t, []string{"stored"}, h.statuses())
	h.requireRestores("--identity", "key")
}

func TestBucketThatTurnsAgainstUsLosesNothing(t *testing.T) {
	t.Parallel()
	server := s3test.Start(t)
	bucket := server.Bucket(t)
	h := newHost(t).withJob(server.Location(bucket))
	h.backUp(100)
	stored := server.Versions(t, bucket)

	for want, fault := range map[string]s3test.Fault{
		"repository main is full": s3test.When(s3test.IsPart, s3test.Refuse(http.StatusInsufficientStorage, "XMinioStorageFull")),
		"wrong credentials":       s3test.Refuse(http.StatusForbidden, "InvalidAccessKeyId"),
		"does not exist":          s3test.Refuse(http.StatusNotFound, "NoSuchBucket"),
	} {
		server.Inject(fault)
		assert.Contains(t, h.Fail("job", "run", "db"), want)
		h.Fail("repo", "test", "main")
		server.Mend()
		h.Run("repo", "test", "main")
		assert.Equal(t, stored, server.Versions(t, bucket))
		assert.Empty(t, server.OpenUploads(t, bucket))
	}
	h.requireRestores()
}

func TestConnectionTestCoversPartsAndDeleting(t *testing.T) {
	t.Parallel()
	server := s3test.Start(t)
	h := newHost(t).withJob(server.Location(server.Bucket(t)))
	for want, refused := range map[string]func(*http.Request) bool{
		"write in parts: ": s3test.IsPart,
		"delete: ":         func(r *http.Request) bool { return r.Method == http.MethodDelete },
	} {
		server.Inject(s3test.When(refused, s3test.Deny))
		assert.Contains(t, h.Fail("repo", "test", "main"), want)
	}
}

func TestEmptyDirectoryInARepositorysPlaceDeletesNothing(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	folder, away := h.Path("repository"), h.Path("away")
	h.withJob(folder)
	for range 3 {
		h.backUp(100)
	}
	require.NoError(t, os.Rename(folder, away))
	require.NoError(t, os.Mkdir(folder, 0o700))

	server := h.Serve()
	for _, command := range [][]string{{"repo", "scan", "main"}, {"prune", "db"}, {"verify"}, {"job", "run", "db"}} {
		assert.Contains(t, h.Fail(command...), "is it mounted?")
	}
	assert.Equal(t, []string{"unavailable", "unavailable", "unavailable"}, h.statuses())
	server.Stop()

	require.NoError(t, os.Remove(folder), "something was written to the bare mount point")
	require.NoError(t, os.Rename(away, folder))
	h.Run("repo", "scan", "main")
	assert.Equal(t, []string{"stored", "stored", "stored"}, h.statuses())
	h.requireRestores()
}

func TestHungRepositoryStallsNoOther(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	h := newHost(t, "[limits]\nstall = \"5s\"").withJob(t.TempDir())
	h.Run("repo", "add", "hung", folder)
	h.Run("job", "add", "stuck", "cmd:db", "--repo", "hung")
	h.RandomFile("data", 100)
	h.Serve()

	// Opening a FIFO blocks in the kernel, as a call on a dead mount does.
	identity := filepath.Join(folder, "synvirt", "v1", "repository.json")
	require.NoError(t, os.Rename(identity, h.Path("identity")))
	require.NoError(t, syscall.Mkfifo(identity, 0o600))
	ended := func() bool { return !h.Runs("stuck")[0].State.Active() }
	begin := func(run int) {
		h.Start("job", "run", "stuck")
		harness.Wait(t, "the run to start", func() bool {
			runs := h.Runs("stuck")
			return len(runs) == run && runs[0].State != events.Queued
		})
	}

	begin(1)
	h.backUp(100)
	harness.Wait(t, "the deadline", ended)
	assert.Equal(t, events.CodeStalled, h.Runs("stuck")[0].Error.Code)

	begin(2)
	h.Start("job", "cancel", "stuck")
	harness.Wait(t, "the cancel", ended)
	assert.Equal(t, events.Cancelled, h.Runs("stuck")[0].State)
	h.backUp(100)

	// The calls that hung now return, and must lead to nothing.
	fifo, err := os.OpenFile(identity, os.O_RDWR, 0)
	require.NoError(t, err)
	require.NoError(t, os.Rename(h.Path("identity"), identity))
	require.NoError(t, fifo.Close())
	run := h.JSON[app.Task]("job", "run", "stuck")
	points := h.Points("stuck")
	require.Len(t, points, 1)
	assert.Equal(t, run.ID, points[0].ID)
	assert.Empty(t, h.Strays(folder, points))
}
