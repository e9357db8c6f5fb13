package state_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/internal/state/statetest"
	"github.com/synvault/synvault/pkg/events"
)

func raiseFlag(attempt events.TaskID, node, backup string) state.RaiseFlag {
	return state.RaiseFlag{
		Cluster: "orders", ID: attempt, Worker: events.Worker{Host: events.Host(node), Node: node}, Backup: backup}
}

func TestOnlyTheHolderOfAClusterFlagLoadsOrLowers(t *testing.T) {
	w := statetest.NewWorld(t)
	first, second := raiseFlag("1", "a", "monday"), raiseFlag("2", "b", "monday")
	locked := func(attempt events.Attempt) {
		t.Helper()
		for _, command := range []state.Command{state.BeginLoad{Attempt: attempt, Partition: 1}, state.LowerFlag{Attempt: attempt}} {
			_, err := w.Try(command)
			assert.ErrorContains(t, err, "no longer holds")
		}
		assert.Nil(t, w.Do(state.HaltRestore{Attempt: attempt, Error: &events.Error{}}))
	}
	locked(first.Attempt)
	w.Do(first)
	_, err := w.Try(second)
	assert.Equal(t, events.CodeRestoreRefused, events.CodeOf(err))

	second.Dead = first.Worker
	w.Do(second)
	locked(first.Attempt)
	w.Do(state.HaltRestore{Attempt: second.Attempt, Error: &events.Error{Message: "no space"}})
	locked(second.Attempt)
	require.True(t, w.ClusterFlag("orders").Restoring)

	third := raiseFlag("3", "a", "monday")
	w.Do(third)
	w.Do(state.LowerFlag{Attempt: third.Attempt})
	assert.Equal(t, []state.ClusterFlag{{Cluster: "orders", Attempt: "3"}}, w.ClusterFlags())
}

func TestAClusterFlagKeepsTheSafetyBackupFromBeforeItsFirstLoad(t *testing.T) {
	w := statetest.NewWorld(t)
	first, second := raiseFlag("1", "a", "monday"), raiseFlag("2", "a", "tuesday")
	w.Do(first)
	assert.Contains(t, w.ClusterFlag("orders").Advice(), "nothing was loaded")
	w.Do(state.BeginLoad{Attempt: first.Attempt, Partition: 1, SafetyBackup: "/it's here/first.tar"})
	w.Do(second)
	assert.Equal(t, "monday", w.ClusterFlag("orders").PartlyLoaded)
	w.Do(state.BeginLoad{Attempt: second.Attempt, Partition: 1, SafetyBackup: "/second.tar"})
	assert.Equal(t, "tuesday", w.ClusterFlag("orders").PartlyLoaded)
	assert.Equal(t, `synvault cluster restore orders '/it'\''s here/first.tar' --force`, w.ClusterFlag("orders").Undo())
}
