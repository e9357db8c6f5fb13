// Package restorer is the service that brings points back on a host: out of
// staging, into new datasets and VMs.
package restorer

import (
	"context"

	"github.com/synvault/synvault/internal/driver"
	"github.com/synvault/synvault/internal/source"
	"github.com/synvault/synvault/pkg/events"
)

// Run serves until ctx ends.
func Run(ctx context.Context, process driver.Process, targets map[events.SourceKind]source.Target) error {
	return driver.Driver{
		Process: process,
		Service: events.Restorer,
		Role:    driver.Restores{Process: process, Targets: targets},
		Slots:   process.Limits.Restores,
	}.Run(ctx)
}
