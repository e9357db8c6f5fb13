package stores

import (
	"bytes"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/e2e/s3test"
	"github.com/synvault/synvault/internal/app"
)

func TestRepositoryAloneIsEnough(t *testing.T) {
	t.Parallel()
	harness.Need(t, "age")
	harness.Need(t, "zstd")
	eachBackEnd(t, func(t *testing.T, location, folder string) {
		h := newHost(t).withJob(location, "--compress", "--key-out", "key")
		for _, size := range []int{0, 1000, harness.Segment + 1} {
			h.backUp(size)
		}
		before := h.Points()
		h.BurnDown()

		assert.Contains(t, h.Fail("repo", "add", "old", location), "--existing")
		h.Run("repo", "add", "old", location, "--existing")
		for i, point := range h.Points() {
			assert.Equal(t, []any{before[i].ID, "db", before[i].SizeBytes, true}, []any{point.ID, point.Job, point.SizeBytes, point.Encrypted})
		}
		h.Run("verify")
		h.requireRestores("--identity", "key")

		for _, point := range before {
			byHand := exec.Command("bash", "-o", "pipefail", "-c", `age -d -i "$1" "$2" | zstd -d`, "-", h.Path("key"), harness.StreamFile(t, folder, point, 0))
			got, err := byHand.Output()
			require.NoError(t, err)
			assert.True(t, bytes.Equal(h.written[string(point.ID)], got))
		}
	})
}

func TestTheManualsRecipeOpensARolledOverEncryptedStream(t *testing.T) {
	t.Parallel()
	harness.Need(t, "age")
	harness.Need(t, "zstd")
	server := s3test.Start(t)
	bucket := server.Bucket(t)
	h := newHost(t, "segments_per_object = 2").withJob(server.Location(bucket), "--compress", "--key-out", "backup.key")
	h.backUp(3 * harness.Segment)
	point := h.Points()[0]

	// A command's output is decoded in the same way, and needs no pool.
	recipe, _, found := strings.Cut(harness.Blocks(t, "docs/format.md", "sh")[1], "| zfs receive")
	require.True(t, found)
	stream := harness.StreamFile(t, filepath.Join(server.Dir, bucket), point, 0)
	got := h.Shell(strings.ReplaceAll(recipe, "01-disk.zfs.zst.age", stream)).Succeed()
	assert.True(t, got == string(h.written[string(point.ID)])) //nolint:testifylint // too long to print
}

func TestExistingRefusesAPlaceWithNoRepository(t *testing.T) {
	t.Parallel()
	eachBackEnd(t, func(t *testing.T, location, folder string) {
		h := newHost(t)
		assert.Contains(t, h.Fail("repo", "add", "old", location, "--existing"), "holds no repository")
		assert.Contains(t, h.Fail("repo", "add", "old", h.Path("typo"), "--existing"), "is not there")
		assert.Empty(t, harness.Files(t, folder))
		assert.NoDirExists(t, h.Path("typo"))
		assert.Empty(t, h.JSON[[]app.Repository]("repo", "list"))
	})
}

func TestReadOnlyRepositoryIsNeverWritten(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	h := newHost(t).withJob(folder)
	h.backUp(100)
	before := contents(t, folder)
	h.BurnDown()

	h.Run("repo", "add", "old", folder, "--existing", "--read-only", "--compress")
	h.requireRestores()
	h.Run("verify")
	h.Run("repo", "test", "old")
	for _, refused := range [][]string{{"repo", "takeover", "old"}, {"prune", "db"}, {"backup", "cmd:db", "--to", "old"}} {
		assert.Contains(t, h.Fail(refused...), "read-only")
	}
	h.Run("repo", "remove", "old")
	assert.Empty(t, h.Points())
	assert.Equal(t, before, contents(t, folder))
}

func TestOnlyATakeoverMovesAJob(t *testing.T) {
	t.Parallel()
	eachBackEnd(t, func(t *testing.T, location, _ string) {
		old, successor := newHost(t).withJob(location), newHost(t)
		old.backUp(100)
		maps.Copy(successor.written, old.written)
		successor.Run("repo", "add", "main", location, "--existing")
		assert.Contains(t, successor.Fail("job", "run", "db"), "takeover")
		assert.Contains(t, successor.Fail("prune", "db"), "takeover")

		successor.Run("repo", "takeover", "main")
		successor.Run("job", "resume", "db")
		newest := successor.backUp(100)
		assert.Contains(t, old.Fail("job", "run", "db"), "taken over")
		successor.requireRestores()

		successor.Run("prune", "db")
		require.Len(t, successor.Points(), 1)
		assert.Equal(t, newest.ID, successor.Points()[0].ID)
	})
}

func TestRecoveryKeepsTheLatestKey(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	h := newHost(t).withJob(folder, "--key-out", "retired")
	latest := h.JSON[app.Repository]("repo", "edit", "main", "--key-out", "key", "--compress")
	h.BurnDown()

	h.RandomFile("data", 100)
	h.Run("backup", "cmd:db", "--to", folder)
	again := h.JSON[[]app.Repository]("repo", "list")[0]
	assert.Equal(t, latest.Recipients, again.Recipients)
	assert.True(t, again.Compressed)
	h.Run("restore", "db", "--identity", "key", "--output", "restored")

	assert.Empty(t, h.JSON[app.Repository]("repo", "edit", again.Name, "--no-encryption").Recipients)
}

func TestRecoveryGetsPastBrokenDocuments(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	h := newHost(t).withJob(folder)
	broken := h.backUp(100)
	h.backUp(100)
	manifest := filepath.Join(folder, h.Points()[0].ManifestPath)
	require.NoError(t, os.WriteFile(manifest, []byte(`{"version": 2}`), 0o600))
	require.NoError(t, os.Remove(filepath.Join(manifest, "..", "..", "job.json")))
	delete(h.written, string(broken.ID))
	before := contents(t, folder)
	h.BurnDown()

	assert.Len(t, h.JSON[app.Repository]("repo", "add", "old", folder, "--existing").Warnings, 2)
	h.requireRestores()
	assert.Equal(t, before, contents(t, folder))
}

func TestEditFollowsARepositoryButNoOther(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.withJob(h.Path("here")).backUp(100)
	newHost(t).withJob(h.Path("other"))
	require.NoError(t, os.Rename(h.Path("here"), h.Path("there")))

	assert.Contains(t, h.Fail("repo", "edit", "main", "--location", "other"), "different repository")
	h.Run("repo", "edit", "main", "--location", "there")
	h.requireRestores()
	assert.Contains(t, h.Fail("repo", "remove", "main"), "job db uses")
}
