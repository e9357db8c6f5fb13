// Package catalog is the service that answers for the state: it records what
// hosts report, notices who has died, and serves the API.
package catalog

import (
	"context"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/bus"
	"github.com/synvault/synvault/internal/download"
	"github.com/synvault/synvault/internal/driver"
	"github.com/synvault/synvault/internal/source"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// Catalog is the service.
type Catalog struct {
	driver.Process
	app *app.App
}

// New returns a catalog that serves an application, which it completes.
func New(process driver.Process, application *app.App) *Catalog {
	application.Log, application.Worker, application.Desk = process.Log, process.Worker, &download.Desk{}
	return &Catalog{Process: process, app: application}
}

// Run serves until ctx ends.
func (c *Catalog) Run(ctx context.Context) error {
	downloads := driver.Restores{Process: c.Process, Targets: map[events.SourceKind]source.Target{}}
	for kind := range c.app.Formats {
		downloads.Targets[kind] = c.app.Desk
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return c.Bus.ServeInbox(ctx, inbox{c.Log}) })
	group.Go(func() error { return c.watch(ctx) })
	group.Go(func() error {
		return driver.Driver{Process: c.Process, Service: events.Catalog, Role: downloads}.Run(ctx)
	})
	return group.Wait()
}

type inbox struct{ log *bus.Log }

func (i inbox) Report(ctx context.Context, report state.Report) error {
	return i.log.Execute(ctx, report)
}

func (i inbox) Run(ctx context.Context, command events.RunCommand) error {
	if command.ID == "" {
		command.ID = events.NewTaskID()
	} else if uuid.Validate(string(command.ID)) != nil || !events.IsToken(command.ID) {
		return events.Errorf(events.CodeInvalid, "a run's id must be a UUID")
	}
	if err := i.log.CatchUp(ctx); err != nil {
		return err
	}
	job, err := i.log.Find(state.State.FindJob, command.Job)
	if err != nil {
		return err
	}
	return i.log.Execute(ctx, state.RequestRun{ID: command.ID, JobID: job.ID, Initiator: events.ByPerson})
}
