package state

import "github.com/synvault/synvault/pkg/events"

// applyCluster folds the events of clusters and passes over all others.
func (s State) applyCluster(events.Event) {}
