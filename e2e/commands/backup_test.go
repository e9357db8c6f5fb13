// Package commands_test drives the binary with cmd: sources, which need no ZFS.
package commands_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/demo"
	"github.com/synvault/synvault/pkg/events"
)

// newHost returns a host on which cmd:data prints the file "data".
func newHost(t *testing.T, config ...string) *harness.Host {
	t.Helper()
	t.Parallel()
	h := harness.New(t, append(config, harness.SmallSegments)...)
	h.Source("data", "cat data")
	return h
}

func backUp(h *harness.Host) app.Task {
	h.T.Helper()
	return h.JSON[app.Task]("backup", "cmd:data", "--to", "repo")
}

func requireRestores(h *harness.Host, point string, want []byte) {
	h.T.Helper()
	got := h.Run("restore", point, "--output", "-")
	require.Equal(h.T, sha256.Sum256(want), sha256.Sum256([]byte(got)), "point %s", point)
}

func TestDemoProvesItsRestoresAndLeavesNothing(t *testing.T) {
	h := newHost(t)
	require.NoError(t, os.Mkdir(h.Path("tmp"), 0o700))
	h.Env = []string{"TMPDIR=" + h.Path("tmp")}
	result := h.Try("demo", "--json")
	require.Zero(t, result.Status, result.Stderr)

	var proofs []demo.Proof
	require.NoError(t, json.Unmarshal([]byte(result.Stdout), &proofs))
	assert.Len(t, proofs, 3)
	for _, event := range []string{"run.requested", "snapshot.taken", "stream.uploaded", "manifest.committed", "restore.requested"} {
		assert.Contains(t, result.Stderr, event)
	}
	assert.Empty(t, harness.Files(t, h.Path("tmp")))
	assert.NoDirExists(t, h.State())
}

func TestStreamsOfEveryAwkwardLengthAreStoredAsWritten(t *testing.T) {
	h := newHost(t)
	for _, size := range []int{0, 1, 4097, harness.Segment, 2*harness.Segment + 1} {
		data := h.RandomFile("data", size)
		run := backUp(h)
		assert.EqualValues(t, size, run.BytesTransferred)

		points := h.Points("data")
		point := points[len(points)-1]
		stored, err := os.ReadFile(harness.StreamFile(t, h.Path("repo"), point, 0))
		require.NoError(t, err)
		assert.Equal(t, sha256.Sum256(data), sha256.Sum256(stored))
		assert.Equal(t, fmt.Sprintf("%x", sha256.Sum256(data)), harness.Manifest(t, h.Path("repo"), point).Streams[0].SHA256)
		requireRestores(h, run.RestorePointID.Short(), data)
		assert.Empty(t, h.Strays(h.Path("repo"), points))
	}
	assert.Len(t, h.Points(), 5, "a backup does not prune what was taken moments before it")
	h.Run("verify")
}

func TestASourceThatFailsHalfWayMakesNoPoint(t *testing.T) {
	h := newHost(t)
	h.RandomFile("data", 2*harness.Segment+100)
	h.Source("dying", "cat data; echo 'the disk is on fire' >&2; exit 1")
	h.Source("killed", "cat data; kill -9 $$")
	h.Configure("[commands.absent]\nbackup = ['no-such-program']")

	for source, cause := range map[string]string{"dying": "the disk is on fire", "killed": "signal: killed", "absent": "no-such-program"} {
		assert.Contains(t, h.Fail("backup", "cmd:"+source, "--to", "repo"), cause)
		assert.Equal(t, events.Failed, h.Runs(source)[0].State)
	}
	assert.Empty(t, h.Points())
	assert.Empty(t, h.Strays(h.Path("repo"), nil))
}

func TestASilentSourceFailsAtTheDeadline(t *testing.T) {
	h := newHost(t, "[limits]\nstall = '3s'")
	h.Source("silent", "echo started; exec tail -f /dev/null")
	assert.Contains(t, h.Fail("backup", "cmd:silent", "--to", "repo"), string(events.CodeStalled))
	assert.Empty(t, h.Strays(h.Path("repo"), nil))
}

func TestDamageFailsVerifyAndRestoreByName(t *testing.T) {
	h := newHost(t)
	data := h.RandomFile("data", harness.Segment+1000)
	backUp(h)
	point := h.Points()[0]
	stream, manifest := harness.StreamFile(t, h.Path("repo"), point, 0), h.Path("repo", point.ManifestPath)

	for _, harm := range []struct {
		file string
		do   func(path string)
	}{
		{stream, func(path string) { harness.FlipByte(t, path) }},
		{stream, func(path string) { require.NoError(t, os.Truncate(path, harness.Segment)) }},
		{stream, func(path string) { require.NoError(t, os.Remove(path)) }},
		{manifest, func(path string) { harness.FlipByte(t, path) }},
		{manifest, func(path string) { require.NoError(t, os.Remove(path)) }},
	} {
		good, err := os.ReadFile(harm.file)
		require.NoError(t, err)
		harm.do(harm.file)
		name, err := filepath.Rel(h.Path("repo"), harm.file)
		require.NoError(t, err)

		assert.Contains(t, h.Fail("restore", "data", "--output", "out"), name)
		assert.NoFileExists(t, h.Path("out"))
		assert.NotEqual(t, "stored", h.Points()[0].Status)
		verified := h.Try("verify")
		assert.Equal(t, 6, verified.Status)
		assert.Contains(t, verified.Stderr, name)

		require.NoError(t, os.WriteFile(harm.file, good, 0o600))
		h.Run("verify", "data")
		assert.Equal(t, "stored", h.Points()[0].Status)
	}
	requireRestores(h, "data", data)
}

func TestNothingLandsOnTheBareMountPointOfAnUnpluggedDisk(t *testing.T) {
	h := newHost(t)
	data := h.RandomFile("data", 100)
	backUp(h)
	require.NoError(t, os.Rename(h.Path("repo"), h.Path("unplugged")))
	require.NoError(t, os.Mkdir(h.Path("repo"), 0o700))

	assert.Contains(t, h.Fail("backup", "cmd:data", "--to", "repo"), "repository.json")
	assert.Contains(t, h.Fail("job", "run", "data"), "repository.json")
	require.NoError(t, os.Remove(h.Path("repo")), "it must still be empty")

	require.NoError(t, os.Rename(h.Path("unplugged"), h.Path("repo")))
	requireRestores(h, "data", data)
	assert.Equal(t, "stored", h.Points()[0].Status)
}

func TestRestoreOverwritesNothing(t *testing.T) {
	h := newHost(t)
	data := h.RandomFile("data", 100)
	backUp(h)
	precious := h.RandomFile("precious", 10)

	assert.Contains(t, h.Fail("restore", "data", "--output", "precious"), "already exists")
	assert.Contains(t, h.Fail("restore", "data"), "--output")
	h.Run("restore", "data", "--output", "new")
	for name, want := range map[string][]byte{"precious": precious, "new": data} {
		got, err := os.ReadFile(h.Path(name))
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestADeletedJobKeepsItsPointsAndFreesItsName(t *testing.T) {
	h := newHost(t)
	old := h.RandomFile("data", 100)
	first := backUp(h)
	h.Run("job", "delete", "data")
	assert.Empty(t, h.JSON[[]app.Job]("job", "list"))
	requireRestores(h, "data", old)

	current := h.RandomFile("data", 100)
	assert.NotEqual(t, first.JobID, backUp(h).JobID)
	assert.Len(t, h.Points("data"), 2)
	requireRestores(h, "data", current)
}

func TestMistakesAreNamedAndAddNothing(t *testing.T) {
	h := newHost(t)
	h.Run("repo", "add", "local", "repo")
	for _, mistake := range []struct {
		args   []string
		status int
		says   string
	}{
		{[]string{"backup", "cmd:typo", "--to", "elsewhere"}, 3, "[commands.typo]"},
		{[]string{"backup", "tank/data", "--to", "elsewhere"}, 2, "zfs:DATASET"},
		{[]string{"backup", "cmd:data@ghost", "--to", "elsewhere"}, 5, "ghost"},
		{[]string{"backup", "cmd:data"}, 2, `"to"`},
		{[]string{"repo", "add", "local", "elsewhere"}, 4, "already a repository named local"},
		{[]string{"repo", "add", "again", "repo"}, 4, "already added"},
		{[]string{"job", "add", "a/b", "cmd:data", "--repo", "local"}, 2, "cannot name a job"},
		{[]string{"job", "add", "a", "cmd:data", "--repo", "ghost"}, 3, "ghost"},
		{[]string{"job", "add", "a", "cmd:data", "--repo", "local", "--type", "differential"}, 2, "E_BACKUP_TYPE_UNSUPPORTED"},
		{[]string{"job", "run", "ghost"}, 3, "ghost"},
		{[]string{"restore", "ghost", "--output", "-"}, 3, "ghost"},
	} {
		result := h.Try(mistake.args...)
		assert.Equal(t, mistake.status, result.Status, mistake.args)
		assert.Contains(t, result.Stderr, mistake.says)
	}
	assert.NoDirExists(t, h.Path("elsewhere"))
	assert.Empty(t, h.JSON[[]app.Job]("job", "list"))
}
