// Package runner is the service that backs up a host's sources: it freezes,
// snapshots, sends into staging, and keeps holds and anchors.
package runner

import (
	"context"

	"github.com/synvault/synvault/internal/driver"
	"github.com/synvault/synvault/internal/source"
	"github.com/synvault/synvault/pkg/events"
)

// Run serves until ctx ends.
func Run(ctx context.Context, process driver.Process, sources map[events.SourceKind]source.Source) error {
	return driver.Driver{
		Process: process,
		Service: events.Runner,
		Role:    driver.Backups{Process: process, Sources: sources},
		Slots:   process.Limits.Runs,
	}.Run(ctx)
}
