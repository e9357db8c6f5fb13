package state_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/internal/state/statetest"
	"github.com/synvault/synvault/pkg/events"
)

func TestTheRowsDoNotDependOnHowEventsAreBatched(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := statetest.NewWorld(t)
		for range 40 {
			w.Wander(t)
		}
		var singly, batched statetest.Rows
		var open state.Open
		for batch := range slices.Chunk(w.Log, rapid.IntRange(2, len(w.Log)).Draw(t, "batch")) {
			changed := map[events.Owner]bool{}
			for _, event := range batch {
				changed[event.Owner] = true
				state.Apply(state.New(&singly), event)
			}
			state.Apply(state.New(&batched), batch...)
			require.Equal(t, singly.Values, batched.Values)
			open = state.New(&batched).Reopen(open, changed)
			require.Equal(t, state.New(&singly).OpenTasks(), state.New(&batched).With(open).OpenTasks())
			for _, task := range open {
				read, _ := state.New(&singly).Task(task.ID)
				atHand, _ := state.New(&batched).With(open).Task(task.ID)
				require.Equal(t, read, atHand)
			}
		}
	})
}
