//go:build lab

package powercut

import (
	"bytes"
	"context"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/pkg/events"
)

// machine keeps its state on one disk and its repository on another.
type machine struct {
	*harness.Host
	state, backups disk
	server         *harness.Server
	// reported holds the content of each run that was reported complete.
	reported map[events.TaskID][]byte
}

func newMachine(t *testing.T) *machine {
	m := &machine{Host: harness.New(t, harness.SmallSegments, `free_floor = "1 MiB"`), reported: map[events.TaskID][]byte{}}
	m.state, m.backups = newDisk(t, "/dev/vdb", m.State(), "128M"), newDisk(t, "/dev/vdc", m.Path("backups"), "128M")
	m.Source("data", "cat data; while [ -e hold ]; do sleep 0.2; done")
	m.server = m.Serve()
	_, err := api.CreateRepository.Call(t.Context(), m.server.Client, app.CreateRepositoryInput{Body: app.NewRepository{
		Name: "main", RepositorySettings: app.RepositorySettings{Location: new(m.repository())},
	}})
	require.NoError(t, err)
	return m
}

func (m *machine) repository() string { return m.Path("backups", "repo") }

func (m *machine) begin(ctx context.Context) (app.Task, error) {
	return api.BackUp.Call(ctx, m.server.Client, app.BackupInput{Body: app.Backup{Source: "cmd:data", To: "main"}})
}

// backUp returns the moment that a run is seen to have ended, and notes it if it is complete.
func (m *machine) backUp(ctx context.Context, size int) error {
	data := m.RandomFile("data", size)
	run, err := m.begin(ctx)
	for err == nil && run.State.Active() {
		run, err = api.GetTask.Call(ctx, m.server.Client, app.TaskQuery{ID: string(run.ID), WaitMillis: 20})
	}
	if err != nil {
		return err
	}
	if run.State == events.Completed {
		m.reported[run.ID] = data
	}
	return run.Failure()
}

// powerCut cuts both disks, and shows by a file on each that writes were lost.
func (m *machine) powerCut() {
	disks := []disk{m.backups, m.state}
	for _, d := range disks {
		require.NoError(m.T, os.WriteFile(filepath.Join(d.dir, "unsynced"), []byte("written but never synced"), 0o600))
		d.cut()
	}
	m.server.Kill()
	for _, d := range disks {
		d.powerOn()
		left, _ := os.ReadFile(filepath.Join(d.dir, "unsynced"))
		require.Empty(m.T, left, "the cut spared a write that was not synced")
	}
	m.server = m.Serve()
}

// requireAllThere requires that what was reported is listed and restores, with
// no scan, and that nothing else stays.
func (m *machine) requireAllThere() {
	ctx, client := m.T.Context(), m.server.Client
	harness.Wait(m.T, "recovery", func() bool {
		open, err := api.ListTasks.Call(ctx, client, app.TaskFilter{Open: true})
		require.NoError(m.T, err)
		return len(open.Items) == 0
	})
	points, err := api.ListPoints.Call(ctx, client, app.PointFilter{})
	require.NoError(m.T, err)
	require.Empty(m.T, m.Strays(m.repository(), points.Items))

	var listed []events.TaskID
	for _, point := range points.Items {
		listed = append(listed, point.ID)
		_, err := api.Download.Call(ctx, client, app.Selection{Point: string(point.ID)}, func(_ events.TaskID, body io.Reader) error {
			data, err := io.ReadAll(body)
			require.True(m.T, err != nil || bytes.Equal(m.reported[point.ID], data), "point %s gave other bytes", point.ID)
			return err
		})
		require.NoError(m.T, err)
	}
	require.ElementsMatch(m.T, slices.Collect(maps.Keys(m.reported)), listed)
}

func TestAPowerCutLosesNoPointThatWasReportedComplete(t *testing.T) {
	m := newMachine(t)
	require.NoError(t, m.backUp(t.Context(), 5<<20+1000))
	m.powerCut()
	m.requireAllThere()

	// This cut falls while a stream is half stored.
	require.NoError(t, m.backUp(t.Context(), 1000))
	m.RandomFile("data", 6<<20)
	m.RandomFile("hold", 0)
	_, err := m.begin(t.Context())
	require.NoError(t, err)
	harness.Wait(t, "a partial file", func() bool {
		partial, err := filepath.Glob(filepath.Join(m.repository(), "synvirt/v1/*/*/streams/*.part"))
		return err == nil && len(partial) > 0
	})
	m.powerCut()
	require.NoError(t, os.Remove(m.Path("hold")))
	m.requireAllThere()
	require.NoError(t, m.backUp(t.Context(), 1000))
}

var logIsFull = regexp.MustCompile(`nats: .*no space left`)

func TestAFullStateDiskLosesNoBackup(t *testing.T) {
	m := newMachine(t)
	require.NoError(t, m.backUp(t.Context(), 1000))
	free := m.state.fill()

	// Staging may run out first, but each try also uses up room in the log's last block.
	harness.Wait(t, "the log to run out of room", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
		defer cancel()
		require.Error(t, m.backUp(ctx, 1000))
		return logIsFull.MatchString(m.server.Stderr())
	})

	m.server.Kill()
	free()
	m.server = m.Serve()
	m.requireAllThere()
	require.NoError(t, m.backUp(t.Context(), 1000))
}
