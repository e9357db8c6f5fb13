package state

import (
	"github.com/synvault/synvault/pkg/events"
)

// ServiceFor returns the service that handles a kind of source: the usual one,
// or for clusters their coordinator.
func ServiceFor(kind events.SourceKind, usual events.Service) events.Service {
	if kind == events.SourceCluster {
		return events.Coordinator
	}
	return usual
}

// RestoringService returns the service that takes a point to a destination.
func RestoringService(point events.Point, to events.Destination) events.Service {
	if to.Download {
		return events.Catalog
	}
	return ServiceFor(point.Source.Kind, events.Restorer)
}
