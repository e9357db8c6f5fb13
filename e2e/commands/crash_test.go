package commands_test

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/pkg/events"
)

// eventsOnDisk counts the events in the log's files.
func eventsOnDisk(h *harness.Host) (count int) {
	blocks, _ := filepath.Glob(h.Path("state", "log", "jetstream", "*", "streams", "*", "msgs", "*.blk"))
	for _, block := range blocks {
		content, _ := os.ReadFile(block)
		count += strings.Count(string(content), `"specversion"`)
	}
	return count
}

// killAfter kills a backup once it has added so many events. It reports false if
// the backup finished first.
func killAfter(h *harness.Host, added int) bool {
	target := eventsOnDisk(h) + added
	backup := h.Start("backup", "cmd:data", "--to", "repo")
	for !backup.Exited() && eventsOnDisk(h) < target {
		runtime.Gosched()
	}
	killed := eventsOnDisk(h) >= target
	backup.Kill()
	return killed
}

func requireRecovered(h *harness.Host, data []byte) []app.RestorePoint {
	h.T.Helper()
	points := h.Points()
	assert.Empty(h.T, h.Strays(h.Path("repo"), points))
	for _, task := range h.JSON[[]app.Task]("tasks") {
		assert.True(h.T, task.Settled, "%+v", task)
		assert.Equal(h.T, task.State == events.Completed && task.Kind == "backup.run", slices.ContainsFunc(points,
			func(point app.RestorePoint) bool { return point.ID == task.ID }), "%+v", task)
	}
	if len(points) > 0 {
		h.Run("verify")
		requireRestores(h, "data", data)
	}
	return points
}

func TestKillAfterEachEventOfABackup(t *testing.T) {
	h := newHost(t)
	h.Program = harness.PlainBinary(t)
	data := h.RandomFile("data", 2*harness.Segment+1)
	backUp(h)
	added := 0
	for ; killAfter(h, added); added++ {
		requireRecovered(h, data)
	}
	assert.Greater(t, added, 10)
	assert.True(t, slices.ContainsFunc(h.Runs(), func(run app.Task) bool { return run.State == events.Interrupted }))
	requireRecovered(h, data)
}

func TestKillWhileTheFirstBackupSetsUp(t *testing.T) {
	for added := 1; added <= 13; added += 3 {
		t.Run("", func(t *testing.T) {
			h := newHost(t)
			data := h.RandomFile("data", 100)
			require.True(t, killAfter(h, added))
			backUp(h)
			assert.NotEmpty(t, requireRecovered(h, data))
			assert.Len(t, h.JSON[[]app.Repository]("repo", "list"), 1)
		})
	}
}

// startStuck starts a backup whose source stops after some segments, and returns
// once they have reached the repository.
func startStuck(h *harness.Host) *harness.Process {
	backup := h.Start("backup", "cmd:stuck", "--to", "repo", "--json")
	harness.Wait(h.T, "a partial file", func() bool {
		return slices.ContainsFunc(harness.Files(h.T, h.Path("repo")), func(file string) bool { return strings.Contains(file, "/streams/") })
	})
	return backup
}

func stuckHost(t *testing.T) *harness.Host {
	h := newHost(t)
	h.RandomFile("data", 3*harness.Segment)
	h.Source("stuck", "echo $$ >pid; cat data; exec tail -f /dev/null")
	return h
}

func requireEndedCleanly(h *harness.Host, how events.TaskState) {
	h.T.Helper()
	harness.Wait(h.T, "the run to be cleaned up", func() bool { return h.Runs()[0].Settled })
	assert.Equal(h.T, how, h.Runs()[0].State)
	assert.Empty(h.T, h.Points())
	assert.Empty(h.T, h.Strays(h.Path("repo"), nil))
	pid, err := os.ReadFile(h.Path("pid"))
	require.NoError(h.T, err)
	harness.Wait(h.T, "the source to die", func() bool {
		status, err := os.ReadFile("/proc/" + strings.TrimSpace(string(pid)) + "/status")
		return err != nil || strings.Contains(string(status), "zombie")
	})
}

func TestCancelFromAnotherCommand(t *testing.T) {
	h := stuckHost(t)
	backup := startStuck(h)
	running := h.Runs()[0]
	assert.Equal(t, events.Running, running.State)
	assert.Equal(t, "stuck", running.CurrentDataset)
	assert.Positive(t, running.BytesTransferred)
	assert.Contains(t, h.Fail("job", "edit", "stuck", "--full-every", "3"), "E_BACKUP_RUN_ACTIVE")

	assert.Equal(t, events.Cancelled, h.JSON[app.Task]("job", "cancel", "stuck").State)
	assert.NotZero(t, backup.Wait().Status)
	requireEndedCleanly(h, events.Cancelled)
}

func TestCtrlCCancels(t *testing.T) {
	for name, prepare := range map[string]func(*harness.Host){"alone": func(*harness.Host) {}, "served": func(h *harness.Host) { h.Serve() }} {
		t.Run(name, func(t *testing.T) {
			h := stuckHost(t)
			prepare(h)
			backup := startStuck(h)
			backup.Signal(syscall.SIGINT)
			assert.Equal(t, 130, backup.Wait().Status)
			assert.Empty(t, h.Strays(h.Path("repo"), nil))
			requireEndedCleanly(h, events.Cancelled)
		})
	}
}

func TestAServerRecoversFromItsOwnDeath(t *testing.T) {
	h := stuckHost(t)
	server := h.Serve()
	backup := startStuck(h)
	_, err := api.RunJob.Call(t.Context(), server.Client, app.RunJobInput{ID: "stuck"})
	assert.Equal(t, events.CodeRunActive, events.CodeOf(err))
	assert.Contains(t, h.Fail("serve", "--listen", "127.0.0.1:0"), "already running")

	server.Kill()
	assert.NotZero(t, backup.Wait().Status)
	h.Serve()
	requireEndedCleanly(h, events.Interrupted)
}

func TestCommandsStartedAtOnceAllSucceed(t *testing.T) {
	h := newHost(t)
	data := h.RandomFile("data", harness.Segment+1)
	var started []*harness.Process
	for range 3 {
		started = append(started, h.Start("backup", "cmd:data", "--to", "repo"), h.Start("points"))
	}
	for _, command := range started {
		result := command.Wait()
		assert.Zero(t, result.Status, result.Stderr)
	}
	assert.Len(t, requireRecovered(h, data), 3)
}

func TestLosingTheCatalogChangesNoAnswer(t *testing.T) {
	h := newHost(t)
	h.RandomFile("data", 100)
	h.Source("bad", "exit 1")
	backUp(h)
	h.Fail("backup", "cmd:bad", "--to", "repo")
	h.Run("point", "pin", "data")
	backUp(h)
	h.Run("verify")
	answers := func() (all []string) {
		for _, command := range []string{"points", "runs", "tasks", "job list", "repo list"} {
			all = append(all, h.Run(append(strings.Fields(command), "--json")...))
		}
		return all
	}
	want, catalog := answers(), h.Path("state", "catalog")

	require.NoError(t, os.RemoveAll(catalog))
	assert.Equal(t, want, answers(), "deleted")

	for _, file := range harness.Files(t, catalog) {
		require.NoError(t, os.WriteFile(file, []byte("not what pebble wrote"), 0o600))
	}
	assert.Equal(t, want, answers(), "overwritten")

	other := harness.New(t)
	other.Run("repo", "add", "other", "repo")
	require.NoError(t, os.RemoveAll(catalog))
	require.NoError(t, os.Rename(other.Path("state", "catalog"), catalog))
	assert.Equal(t, want, answers(), "taken from another log")
}
