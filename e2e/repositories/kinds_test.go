//go:build lab

package repositories

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/e2e/labtest"
	"github.com/synvault/synvault/e2e/s3test"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/loopbacktest"
	"github.com/synvault/synvault/pkg/events"
)

func TestDirectoryWithACopy(t *testing.T) {
	t.Parallel()
	r := newRig(t, filesystem)
	first, second := r.Path("first"), r.Path("second")
	r.Serve()
	r.Run("repo", "add", "first", first)
	r.Run("repo", "add", "second", second, "--compress")
	r.Run("job", "add", "data", "zfs:"+r.source(), "--repo", "first", "--copy-to", "second")
	r.chain("first")

	harness.FlipByte(t, harness.StreamFile(t, first, r.Points()[0], 0))
	r.assertRestored(r.JSON[app.Task]("restore", "data").Restored.Name)
}

func TestLockedAndEncryptedBucket(t *testing.T) {
	t.Parallel()
	r, s3 := newRig(t, filesystem), s3test.Start(t)
	server := r.Serve()
	lockedDays := func() (days []int) {
		for _, point := range r.Points() {
			require.NotNil(t, point.ImmutableUntil)
			days = append(days, int(time.Until(*point.ImmutableUntil).Round(24*time.Hour).Hours()/24))
		}
		return days
	}
	r.Run("repo", "add", "vault", s3.Location("vault"), "--create-bucket", "--lock-days", "2", "--compress", "--key-out", "key")
	r.backUp("vault", events.Full)
	r.Run("repo", "edit", "vault", "--lock-days", "9")

	s3.Inject(s3test.When(func(r *http.Request) bool { return r.Method == http.MethodPut && r.URL.Query().Has("retention") },
		s3test.Deny))
	r.backUp("vault", events.Incremental)
	assert.Equal(t, []int{2, 2}, lockedDays(), "a point is only as safe as its full")
	s3.Mend()
	r.backUp("vault", events.Incremental)
	assert.Equal(t, []int{9, 9, 9}, lockedDays())

	server.Stop()
	r.BurnDown()
	r.Serve()
	r.recover(s3.Location("vault"), 3, "--identity", "key")
	assert.Equal(t, []int{9, 9, 9}, lockedDays(), "as the bucket itself has it")
}

func TestLocalPool(t *testing.T) {
	t.Parallel()
	r := newRig(t, filesystem)
	run := r.chain("zfs://" + r.pool)
	assert.Contains(t, strings.Join(run.Warnings, ""), "losing the pool loses both")
	assert.FileExists(t, filepath.Join("/", r.pool, "Backups", "local", string(run.RepositoryID), "synvirt", "v1", "repository.json"))
	r.BurnDown()
	restored := r.recover("zfs://"+r.pool, 2)

	job := r.pool + "-data"
	r.Run("repo", "takeover", "found")
	r.Run("job", "edit", job, "--source", "zfs:"+restored)
	assert.Equal(t, events.Full, r.JSON[app.Task]("job", "run", job).BackupType)
}

func TestPeer(t *testing.T) {
	t.Parallel()
	address := loopbacktest.Address(t)
	shared := fmt.Sprintf("[staging]\nlocation = %q\n[bus]\nuser = \"lab\"\npassword = \"lab\"\n", t.TempDir())
	r := newRig(t, zvol, shared+fmt.Sprintf("listen = %q", address))
	peer := harness.New(t, "host = \"vault\"", shared+fmt.Sprintf("url = \"nats://%s\"", address))
	pool := labtest.Pool(t)
	location := "peer://vault/" + pool

	server := r.Serve()
	assert.Contains(t, r.Fail("backup", "zfs:"+r.source(), "--to", location), string(events.CodePeerUnavailable))
	join := func() *harness.Server {
		mover := peer.Serve("--services", "mover")
		harness.Wait(t, "the peer's mover", func() bool {
			return !strings.Contains(r.Try("repo", "add", "absent", location+"/absent", "--existing").Stderr, string(events.CodePeerUnavailable))
		})
		return mover
	}
	mover := join()
	r.chain(location)
	stored, err := filepath.Glob("/" + pool + "/Backups/*/synvirt/v1/repository.json")
	require.NoError(t, err)
	assert.Len(t, stored, 1)

	mover.Stop()
	server.Stop()
	r.BurnDown()
	peer.BurnDown()
	r.Serve()
	join()
	r.recover(location, 2)
	r.assertExports()
}

func TestFullDiskLosesNothing(t *testing.T) {
	t.Parallel()
	labtest.Require(t)
	h, disk := harness.New(t), t.TempDir()
	labtest.Run(t, "mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", disk)
	t.Cleanup(func() { labtest.Run(t, "umount", disk) })
	h.Source("db", "cat data")
	server := h.Serve()
	defer server.Stop()
	data := h.RandomFile("data", 1000)
	h.Run("backup", "cmd:db", "--to", disk)

	h.RandomFile("data", 2<<20)
	assert.Contains(t, h.Fail("job", "run", "db"), "is full")
	assert.Empty(t, h.Strays(disk, h.Points()))
	assert.Equal(t, string(data), h.Run("restore", "db", "--output", "-"))
}
