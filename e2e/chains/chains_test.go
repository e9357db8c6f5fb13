//go:build lab

// Package chains tests verification, drills and pruning on chains of real
// incremental streams.
package chains

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/e2e/labtest"
	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/pkg/events"
)

func TestChainsAreDrilledGuardedAndPrunedWhole(t *testing.T) {
	h, pool := harness.New(t), labtest.Pool(t)
	labtest.Sh(t, `zfs create "$1/data"; zfs create "$1/repo"`, pool)
	source, repository := pool+"/data", labtest.Property(t, pool+"/repo", "mountpoint")
	server := h.Serve()
	// Starting a command is slow under emulation, so listings go through the API.
	list := func() []app.RestorePoint {
		page, err := api.ListPoints.Call(t.Context(), server.Client, app.PointFilter{})
		require.NoError(t, err)
		return page.Items
	}
	h.Run("repo", "add", "local", repository)
	h.Run("job", "add", "data", "zfs:"+source, "--repo", "local", "--keep-daily=0", "--keep-weekly=0", "--keep-monthly=0")
	run := func(want events.BackupType) app.RestorePoint {
		t.Helper()
		labtest.Sh(t, `head -c 20000 /dev/urandom >>"$1/file"`, labtest.Property(t, source, "mountpoint"))
		h.Run("job", "run", "data")
		points := list()
		require.Equal(t, want, points[len(points)-1].BackupType)
		return points[len(points)-1]
	}
	full, first, second := run(events.Full), run(events.Incremental), run(events.Incremental)

	t.Log("a drill receives the chain and leaves nothing")
	h.Run("drill", "data")
	assert.NotZero(t, list()[2].DrillMillis)
	assert.Equal(t, []string{pool + "/synvirt-restore"}, labtest.Names(t, "all", pool+"/synvirt-restore"))

	t.Log("a full is not deleted from under its incrementals")
	assert.Contains(t, h.Fail("point", "delete", string(full.ID)), fmt.Sprintf("%s, %s", first.ID.Short(), second.ID.Short()))
	h.Run("prune", "data")
	require.Len(t, list(), 3)

	t.Log("damage to the full marks the chain and forces a new one")
	harness.FlipByte(t, harness.StreamFile(t, repository, full, 0))
	h.Fail("verify")
	for _, point := range list() {
		assert.Equal(t, "damaged", point.Status)
	}
	full = run(events.Full)
	run(events.Incremental)

	t.Log("so does a full that is deleted behind synvault's back")
	require.NoError(t, os.RemoveAll(filepath.Dir(filepath.Join(repository, full.ManifestPath))))
	full = run(events.Full)

	t.Log("a repository that is full is pruned down to its good chain")
	labtest.Sh(t, `zfs set quota=$(($(zfs get -Hpo value used "$1") + 1048576)) "$1"
		! dd if=/dev/urandom of="$2/filler" bs=128k conv=fsync; zpool sync; ! dd if=/dev/urandom of="$2/rest" bs=4k conv=fsync`, pool+"/repo", repository)
	h.Run("prune", "data")
	points := list()
	require.Len(t, points, 1)
	assert.Equal(t, full.ID, points[0].ID)
	h.Run("restore", "data", "--name", "back")
	labtest.Run(t, "cmp", labtest.Property(t, source, "mountpoint")+"/file", labtest.Property(t, pool+"/back", "mountpoint")+"/file")
}
