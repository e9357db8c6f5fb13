package coordinator

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/loopbacktest"
	"github.com/synvault/synvault/internal/partition"
	pt "github.com/synvault/synvault/internal/partition/partitiontest"
	"github.com/synvault/synvault/pkg/events"
)

var errInjected = errors.New("injected failure")

func fail() error { return errInjected }

func TestRestoreAndUndo(t *testing.T) {
	t.Parallel()
	pt.Each(t, func(t *testing.T, start pt.Kind) {
		w := newWorld(t, start, 2)
		w.everywhere(pt.Rows(5))
		w.databases[1].Must(t, addRow)
		archive := w.backup()
		w.everywhere(addRow + ";" + addRow)

		dry := w.restore("dry_run=true", archive)
		assert.True(t, dry.DryRun)
		assert.Contains(t, dry.Warnings[0], "--force")
		assert.Equal(t, "7 8", w.rows())
		assert.Empty(t, w.hooks())

		report := w.restore("force=true&cluster=orders", archive)
		assert.Equal(t, "5 6", w.rows())
		assert.Equal(t, "stop orders start", w.hooks())
		assert.False(t, w.flag().Restoring)
		assert.Len(t, report.Partitions, 2)
		assert.Empty(t, report.Warnings)
		assert.Contains(t, report.Undo, report.SafetyBackup)
		assert.Contains(t, string(pt.Read(t, filepath.Join(filepath.Dir(report.SafetyBackup), "last-report.json"))), report.SafetyBackup)

		w.restore("force=true", pt.Read(t, report.SafetyBackup))
		assert.Equal(t, "7 8", w.rows())
	})
}

func TestAFailedSecondLoadLeavesTheFlagUpUntilTheSameRequestSucceeds(t *testing.T) {
	t.Parallel()
	archive, other := bundleOf(t, pt.Rows(1), pt.Rows(2)), bundleOf(t, pt.Rows(3), pt.Rows(4))
	pt.Each(t, func(t *testing.T, start pt.Kind) {
		w := newWorld(t, start, 2)
		w.everywhere("CREATE TABLE t (s)")
		w.set(func() { w.onLoad = at(2, fail) })
		assert.Contains(t, w.fails(http.StatusBadGateway, "POST restore", archive).Message, "run the same restore again")
		assert.Equal(t, "stop orders", w.hooks())

		w.restart("first")
		w.set(func() { w.onLoad = nil })
		assert.Equal(t, "1 0", w.rows())
		require.True(t, w.flag().Restoring)
		assert.Equal(t, 2, w.flag().Loading)
		assert.Contains(t, w.fails(http.StatusConflict, "GET backup", nil).Message, "being restored")
		assert.Contains(t, w.fails(http.StatusConflict, "POST resume", nil).Message, "--force")
		assert.Contains(t, w.refused("", other), "--force", "only the same backup may overwrite what it loaded")

		w.restore("", archive)
		assert.Equal(t, "1 2", w.rows())
		assert.False(t, w.flag().Restoring)
		assert.Equal(t, "stop orders start", w.hooks())
		assert.Contains(t, w.refused("", archive), "--force")
	})
}

func TestASecondTryKeepsTheFirstSafetyBackup(t *testing.T) {
	t.Parallel()
	archive := bundleOf(t, pt.Rows(1), pt.Rows(2))
	for _, fault := range []pt.Fault{pt.FailsInsideOK, pt.DoesNothing} {
		w := newWorld(t, standIn, 2)
		w.everywhere(pt.Rows(9))
		w.set(func() {
			w.onLoad = at(1, func() error {
				w.databases[1].Rqlite.(*pt.StandIn).Inject(fault)
				return nil
			})
		})
		failure := w.fails(http.StatusBadGateway, "POST restore?force=true", archive)
		assert.Contains(t, failure.Message, "load partition 2")
		assert.Contains(t, failure.Message, "undo it with: synvault cluster restore orders ")
		assert.Equal(t, "1 9", w.rows())

		w.set(func() { w.onLoad = nil })
		w.restore("force=true", pt.Read(t, w.restore("force=true", archive).SafetyBackup))
		assert.Equal(t, "9 9", w.rows())
	}
}

func TestActiveWritersStopARestoreBeforeItsFirstLoad(t *testing.T) {
	t.Parallel()
	archive := bundleOf(t, pt.Rows(1), pt.Rows(1))
	pt.Each(t, func(t *testing.T, start pt.Kind) {
		w := newWorld(t, start, 2)
		w.everywhere(pt.Rows(5))
		w.set(func() { w.onFetch = at(2, func() error { return w.databases[1].Exec(addRow) }) })
		assert.Regexp(t, "partition 2: .* writers are still active.* nothing was loaded", w.refused("force=true", archive))
		assert.Equal(t, "5 6", w.rows())
		assert.True(t, w.flag().Restoring)

		response, _ := w.send(http.MethodPost, "/v1/cluster/resume", nil)
		assert.Equal(t, http.StatusOK, response.StatusCode)
		assert.False(t, w.flag().Restoring)
		assert.Equal(t, "stop orders start", w.hooks())

		w.set(func() { w.onFetch, w.onLoad = nil, at(1, func() error { return w.databases[1].Exec(addRow) }) })
		assert.Contains(t, w.refused("force=true", archive), "writers are still active")
		assert.Equal(t, "1 7", w.rows(), "a write during an earlier load is not lost either")
	})
}

func TestASlowWriterIsNoticedToo(t *testing.T) {
	t.Parallel()
	w := newWorld(t, pt.File, 1)
	w.everywhere(pt.Rows(5))
	w.coordinator.quiet = 2 * time.Second
	var writer sync.WaitGroup
	defer writer.Wait()
	writer.Go(func() {
		assert.Eventually(t, func() bool {
			kept, _ := filepath.Glob(filepath.Join(w.dir, "first", "kept", "orders", "before-*.tar"))
			return len(kept) > 0 && w.databases[0].Exec(addRow) == nil
		}, pt.Patience, time.Millisecond)
	})
	assert.Contains(t, w.refused("force=true", bundleOf(t, pt.Rows(1))), "writers are still active")
}

func TestEmptinessIsCheckedAgainUnderTheFlag(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "1.db")
	w := newWorld(t, pt.File, 1, func(c *config.Cluster) {
		c.Partitions[0][0], c.Stop = pt.FileNode(path), []string{"cp", pt.Image(t, pt.Rows(5)), path}
	})
	w.databases[0].Nodes = w.section.Partitions[0]
	assert.Regexp(t, "holds data.*nothing was loaded", w.refused("", bundleOf(t, pt.Rows(1))))
	assert.Equal(t, "5", w.rows())
}

func TestFailingHooks(t *testing.T) {
	t.Parallel()
	archive, failing := bundleOf(t, pt.Rows(1)), []string{"sh", "-c", "echo no such unit >&2; exit 1"}
	w := newWorld(t, pt.File, 1, func(c *config.Cluster) { c.Stop = failing })
	w.everywhere(pt.Rows(5))
	assert.Regexp(t, "stop hook failed.*no such unit", w.fails(http.StatusBadGateway, "POST restore?force=true", archive).Message)
	assert.Equal(t, "5", w.rows())

	w.section.Stop, w.section.Start = nil, failing
	w.restart("first")
	assert.Regexp(t, "is restored.*start hook failed", w.fails(http.StatusBadGateway, "POST restore?force=true", archive).Message)
	assert.Equal(t, "1", w.rows())
	assert.False(t, w.flag().Restoring)
}

func TestOneRestoreAtATimeAndNoTakeoverWithoutAPerson(t *testing.T) {
	t.Parallel()
	archive := bundleOf(t, pt.Rows(1), pt.Rows(2))
	w := newWorld(t, pt.File, 2)
	loading, release := make(chan struct{}), make(chan struct{})
	w.set(func() {
		w.onLoad = at(1, func() error {
			close(loading)
			<-release
			return nil
		})
	})
	first, result := w.coordinator, make(chan error)
	client, leave := context.WithCancel(t.Context())
	go func() {
		_, err := first.restore(client, request{detached: true}, fromBundle(bytes.NewReader(archive)))
		result <- err
	}()
	<-loading
	leave()
	w.set(func() { w.onLoad = nil })
	assert.Contains(t, w.refused("force=true", archive), "is being restored")

	w.restart("second")
	assert.Nil(t, w.flag().Error, "another node leaves the attempt alone")
	assert.Contains(t, w.refused("force=true", archive), "host first is restoring")
	assert.Contains(t, w.fails(http.StatusConflict, "POST resume?force=true", nil).Message, "host first is restoring")

	// The first is taken for dead, and wakes after the second has got as far.
	w.set(func() { w.dead, w.onLoad = true, at(1, fail) })
	w.fails(http.StatusBadGateway, "POST restore", archive)
	close(release)
	require.ErrorContains(t, <-result, "no longer holds the flag", "its client's leaving did not stop it, but losing the flag did")
	assert.Equal(t, [][]string{{"t"}, nil}, w.column("SELECT name FROM sqlite_master WHERE type = 'table'"))
}

func TestTheNextLifeRecordsAnInterruptedRestoreAndResumesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, pt.File, 2)
	w.everywhere(pt.Rows(5))
	w.set(func() {
		w.onLoad = at(2, func() error {
			w.end()
			return errInjected
		})
	})
	w.fails(http.StatusBadGateway, "POST restore?force=true", bundleOf(t, pt.Rows(1), pt.Rows(2)))
	w.restart("first")
	require.True(t, w.flag().Restoring)
	assert.Equal(t, events.CodeInterrupted, w.flag().Error.Code)
	assert.Equal(t, "1 5", w.rows())
}

func TestADestroyedPartitionCanBeRestoredOver(t *testing.T) {
	t.Parallel()
	archive, short := bundleOf(t, pt.Rows(1), pt.Rows(2)), pt.Image(t, pt.Rows(100))
	require.NoError(t, os.Truncate(short, 8192))
	pt.EachRqlite(t, func(t *testing.T, start pt.Kind) {
		w := newWorld(t, start, 2)
		p, err := partition.Open(2, w.databases[1].Nodes, partition.Options{Patience: pt.Patience})
		require.NoError(t, err)
		require.Error(t, p.Load(t.Context(), short))

		assert.Contains(t, w.fails(http.StatusBadGateway, "GET backup", nil).Message, "partition 2")
		assert.Contains(t, w.refused("", archive), "--force")
		report := w.restore("force=true", archive)
		assert.Equal(t, "1 2", w.rows())
		assert.Contains(t, report.Warnings[0], "partition 2 could not be read")
		assert.Len(t, unpack(t, pt.Read(t, report.SafetyBackup)), 2)
	})
}

func TestDamagedAndMissingFilesCanBeRestoredOver(t *testing.T) {
	t.Parallel()
	damaged, missing := pt.Image(t, pt.Rows(100)), filepath.Join(t.TempDir(), "2.db")
	image := pt.Read(t, damaged)
	clear(image[4096:8192])
	require.NoError(t, os.WriteFile(damaged, image, 0o600))
	paths := []string{damaged, missing}
	w := newWorld(t, func(testing.TB) pt.Database {
		path := paths[0]
		paths = paths[1:]
		return pt.Database{Nodes: []config.Node{pt.FileNode(path)}}
	}, 2)
	assert.Contains(t, w.fails(http.StatusBadGateway, "GET backup", nil).Message, "no such database")

	report := w.restore("force=true", bundleOf(t, pt.Rows(1), pt.Rows(2)))
	assert.Equal(t, "1 2", w.rows())
	assert.Len(t, unpack(t, pt.Read(t, report.SafetyBackup)), 3, "the damaged image is kept")
}

func TestALeaderThatDiesMidWayCostsOnlyTime(t *testing.T) {
	t.Parallel()
	archive := bundleOf(t, pt.Rows(1), pt.Rows(2))
	pt.EachRqlite(t, func(t *testing.T, start pt.Kind) {
		w := newWorld(t, start, 2)
		w.everywhere(pt.Rows(5))
		w.set(func() {
			w.onLoad = func(id int) error {
				w.databases[id-1].Rqlite.KillLeader(t)
				return nil
			}
		})
		w.restore("force=true", archive)
		assert.Equal(t, "1 2", w.rows())
	})
}

func TestOlderImagesAreMigrated(t *testing.T) {
	t.Parallel()
	const (
		newer   = "ALTER TABLE t ADD note TEXT DEFAULT 'migrated'; INSERT INTO migration VALUES ('2_b.up.sql', 0);"
		columns = "SELECT group_concat(name) FROM pragma_table_info('t')"
	)
	older := bundleOf(t, pt.Rows(1)+migrations, pt.Rows(2)+migrations+newer)
	pt.Each(t, func(t *testing.T, start pt.Kind) {
		folder := t.TempDir()
		w := newWorld(t, start, 2, func(c *config.Cluster) { c.Migrations = folder })
		w.everywhere(pt.Rows(5) + migrations + newer)
		script := func(sql string) {
			require.NoError(t, os.WriteFile(filepath.Join(folder, "2_b.up.sql"), []byte(sql), 0o600))
		}

		assert.Regexp(t, "older schema and needs 2_b.up.sql.*--no-migrate", w.refused("force=true", older))
		script("ALTER TABLE absent ADD note")
		assert.Contains(t, w.refused("force=true", older), "migration 2_b.up.sql")
		assert.Empty(t, w.hooks())

		script("ALTER TABLE t ADD note TEXT DEFAULT 'migrated'")
		report := w.restore("force=true", older)
		assert.Equal(t, []string{"2_b.up.sql"}, report.Partitions[0].MigrationsApplied)
		assert.Empty(t, report.Partitions[1].MigrationsApplied)
		assert.Equal(t, [][]string{{"k,s,note"}, {"k,s,note"}}, w.column(columns))
		assert.Equal(t, [][]string{{"3"}, {"3"}}, w.column("SELECT CAST(count(*) AS TEXT) FROM migration"))

		report = w.restore("force=true&no_migrate=true", bundleOf(t, pt.Rows(1)+migrations, pt.Rows(2)+migrations))
		assert.Contains(t, report.Warnings[0], "without the migrations 2_b.up.sql")
		assert.Equal(t, [][]string{{"k,s"}, {"k,s"}}, w.column(columns))
		w.restore("force=true", pt.Read(t, report.SafetyBackup))
		assert.Equal(t, [][]string{{"k,s,note"}, {"k,s,note"}}, w.column(columns), "an undo is not refused as newer")
	})
}

func TestGatesFollowTheFlag(t *testing.T) {
	t.Parallel()
	listen := loopbacktest.Address(t)
	w := newWorld(t, standIn, 1, func(c *config.Cluster) {
		c.Gates = []config.Gate{{Partition: 1, Listen: listen, Logins: []string{pt.User + ":" + pt.Password}}}
	})
	w.everywhere(pt.Rows(5))
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- w.coordinator.ServeGates(ctx) }()
	gate, err := w.databases[0].Nodes[0].URL()
	require.NoError(t, err)
	gate.Host = listen
	write := func() int {
		reply, _ := pt.Send(http.MethodPost, gate.String()+"/db/execute", []byte(`["`+addRow+`"]`))
		return reply.Status
	}
	require.Eventually(t, func() bool { return write() == http.StatusOK }, pt.Patience, 5*time.Millisecond)

	w.set(func() {
		w.onFetch = func(int) error {
			assert.Equal(t, http.StatusServiceUnavailable, write())
			return nil
		}
	})
	w.restore("force=true", bundleOf(t, pt.Rows(1)))
	assert.Equal(t, http.StatusOK, write())
	assert.Equal(t, "2", w.rows())
	stop()
	assert.NoError(t, <-served)
}
