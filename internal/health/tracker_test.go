package health_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/synvault/synvault/internal/health"
	"github.com/synvault/synvault/internal/state/statetest"
	"github.com/synvault/synvault/pkg/events"
)

func TestATrackerAgreesWithAFreshLook(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w, tracker := statetest.NewWorld(t), health.Tracker{}
		for range 40 {
			w.Wander(t)
			var changed []events.Owner
			for _, event := range w.Log {
				changed = append(changed, event.Owner)
			}
			w.Log = nil
			require.Equal(t, health.Assess(w.State, w.Now), tracker.Assess(w.State, changed, w.Now))
		}
	})
}
