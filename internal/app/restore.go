package app

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/synvault/synvault/internal/bus"
	"github.com/synvault/synvault/internal/codec"
	"github.com/synvault/synvault/internal/seal"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// Selection says which point to read, from where and with what key.
type Selection struct {
	Point      string    `json:"restore_point_id" doc:"A point's id, the start of one, or a job for its newest point"`
	Before     time.Time `json:"before,omitzero" required:"false" doc:"With a job: its newest point that is not later than this"`
	Repository string    `json:"repository_id,omitempty" doc:"The copy to read; the first good one if left out"`
	Identity   string    `json:"identity,omitempty" writeOnly:"true" doc:"The text of an age key file"`
	Disk       string    `json:"disk,omitempty" doc:"One disk of a VM"`
}

// Restore says what to restore, and where to. It never replaces a VM or a dataset.
type Restore struct {
	Selection
	Host   events.Host `json:"host,omitempty" doc:"The source's own, if it is up"`
	Pool   string      `json:"pool,omitempty"`
	Parent string      `json:"parent,omitempty" doc:"A dataset to restore beneath"`
	Name   string      `json:"name,omitempty"`
	Drill  bool        `json:"drill,omitempty" doc:"Receive and check everything, then discard it"`

	Force     bool `json:"force,omitempty" doc:"For a cluster: replace the data that it holds"`
	DryRun    bool `json:"dry_run,omitempty" doc:"For a cluster: only report"`
	NoMigrate bool `json:"no_migrate,omitempty" doc:"For a cluster: load older images as they are"`
}

// RestoreInput is the input of [App.Restore].
type RestoreInput struct{ Body Restore }

// Restore requests a restore or a drill.
func (a *App) Restore(ctx context.Context, input RestoreInput) (Task, error) {
	in := input.Body
	command, err := a.selection(in.Selection)
	if err != nil {
		return Task{}, err
	}
	command.Drill = in.Drill
	command.Destination = events.Destination{
		Pool: in.Pool, Parent: in.Parent, Name: in.Name, Disk: in.Disk, Force: in.Force, DryRun: in.DryRun, NoMigrate: in.NoMigrate,
	}
	if err := checkDestination(command.RestoreRequested); err != nil {
		return Task{}, err
	}
	service := state.RestoringService(command.Point, command.Destination)
	if command.Host, err = a.hostFor(service, in.Host, command.Point.Source.Host); err != nil {
		return Task{}, err
	}
	if err := a.entrust(&command, service, in.Identity); err != nil {
		return Task{}, err
	}
	return a.start(ctx, command.ID, command)
}

// checkDestination refuses what would otherwise be ignored.
func checkDestination(restore events.RestoreRequested) error {
	to, from := restore.Destination, restore.Point.Source
	switch {
	case from.Kind == events.SourceCommand && !restore.Drill:
		return events.Errorf(events.CodeInvalid, "%s is a command's output; restore it with --output FILE, or --output - for a pipe", from)
	case from.Kind != events.SourceCluster && (to.Force || to.DryRun || to.NoMigrate):
		return events.Errorf(events.CodeInvalid, "force, dry run and no-migrate are for clusters; %s always comes back as something new", from)
	case !from.Kind.Incremental() && (to.Pool != "" || to.Parent != "" || to.Disk != ""):
		return events.Errorf(events.CodeInvalid, "%s is not restored to a pool", from)
	}
	return nil
}

func (a *App) selection(in Selection) (command state.RequestRestore, err error) {
	point, err := a.findPoint(PointRef{ID: in.Point, Before: in.Before})
	if err != nil {
		return command, err
	}
	var from state.Repository
	if in.Repository != "" {
		from, err = a.findRepository(in.Repository)
	}
	command.Request, command.Point = request(point.JobID, from.ID), point.Point
	return command, err
}

// entrust seals the user's key to the process that will restore.
func (a *App) entrust(command *state.RequestRestore, service events.Service, identity string) error {
	if identity == "" {
		return nil
	}
	if _, err := codec.ParseIdentities([]byte(identity)); err != nil {
		return err
	}
	candidates := a.Pulse.Offering(service)
	i := slices.IndexFunc(candidates, func(heartbeat bus.Heartbeat) bool {
		return heartbeat.Worker.Host == command.Host && heartbeat.Worker.Node == cmp.Or(command.Node, heartbeat.Worker.Node)
	})
	if i < 0 {
		return events.Errorf(events.CodeUnavailable, "no %s is running on host %s", service, command.Host)
	}
	var err error
	command.SealedIdentity, err = seal.To(candidates[i].Recipient, []byte(identity))
	return err
}
