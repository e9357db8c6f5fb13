package state

import "github.com/synvault/synvault/pkg/events"

// applyAlert folds the events of alerts and passes over all others.
func (s State) applyAlert(events.Event) {}
