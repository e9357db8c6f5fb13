package faults

import (
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/pkg/events"
)

func TestAnOlderCopyOfTheLogLosesNoBackup(t *testing.T) {
	t.Parallel()
	h := harness.New(t, harness.SmallSegments)
	h.Source("data", "touch reading; until [ -e data ]; do sleep 0.05; done; cat data")
	log, repository, server := h.Path("state", "log"), h.Path("repo"), h.Serve()
	h.Run("repo", "add", "main", repository)
	h.Run("job", "add", "first", "cmd:data", "--repo", "main")

	held := map[events.TaskID]content{}
	keep := func(run events.TaskID) {
		held[run] = content{seed: uint64(len(held)), size: 1000}
		require.NoError(t, held[run].write(h.Path("data")))
		require.NoError(t, settled(t, server.Client, app.Task{ID: run}).Failure())
		require.NoError(t, os.Remove(h.Path("data")))
		require.NoError(t, os.Remove(h.Path("reading")))
	}
	keep(startRun(t, server.Client, "first").ID)

	// The copy knows this run only as one under way, whose folder is fit to be swept.
	run := startRun(t, server.Client, "first")
	harness.Wait(t, "the source to be read", func() bool { return harness.Exists(h.Path("reading")) })
	require.NoError(t, os.CopyFS(h.Path("older"), os.DirFS(log)))
	keep(run.ID)
	keep(startRun(t, server.Client, "first").ID)
	h.Run("job", "add", "second", "cmd:data", "--repo", "main")
	keep(startRun(t, server.Client, "second").ID)

	server.Stop()
	require.NoError(t, os.RemoveAll(log))
	require.NoError(t, os.Rename(h.Path("older"), log))
	server = h.Serve("--services", "catalog,runner,restorer,mover")
	require.Equal(t, events.Interrupted, settled(t, server.Client, run).State)
	require.Less(t, len(h.Points()), len(held))

	// Work goes on before anyone notices, and deletes nothing that the log does not know.
	keep(startRun(t, server.Client, "first").ID)
	h.Run("prune", "first")
	h.Run("repo", "scan", "main")
	points := h.Points()
	var listed []events.TaskID
	for _, point := range points {
		requireRestores(t, server.Client, point, held[point.ID])
		listed = append(listed, point.ID)
	}
	pruned := h.Runs("first")
	delete(held, pruned[len(pruned)-1].ID) // the one older point that the log knew
	require.ElementsMatch(t, slices.Collect(maps.Keys(held)), listed)
	require.Empty(t, h.Strays(repository, points))
}
