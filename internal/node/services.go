package node

import (
	"context"

	"github.com/google/uuid"

	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/source"
	"github.com/synvault/synvault/internal/source/command"
	"github.com/synvault/synvault/internal/source/dataset"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/zfs"
	"github.com/synvault/synvault/services/catalog"
	"github.com/synvault/synvault/services/mover"
	"github.com/synvault/synvault/services/restorer"
	"github.com/synvault/synvault/services/runner"
)

// kinds is what this build can do with each kind of source.
type kinds struct {
	sources map[events.SourceKind]source.Source
	targets map[events.SourceKind]source.Target
	formats map[events.SourceKind]source.Format
}

func (n *node) kinds() kinds {
	datasets := dataset.New(zfs.New())
	all := kinds{
		sources: map[events.SourceKind]source.Source{events.SourceZFS: datasets, events.SourceCommand: command.Commands(n.Config.Commands)},
		targets: map[events.SourceKind]source.Target{events.SourceZFS: datasets, events.SourceCommand: command.Target{}},
		formats: map[events.SourceKind]source.Format{
			events.SourceZFS: source.WriteSingle, events.SourceVM: source.WriteSingle, events.SourceCommand: source.WriteSingle,
		},
	}
	n.addVMs(all, datasets)
	n.addClusters(all)
	return all
}

func (n *node) startServices(ctx context.Context) error {
	kinds := n.kinds()
	// The catalog comes first: it ends what no service should now pick up.
	if n.has(events.Catalog) {
		if err := n.startCatalog(ctx, kinds); err != nil {
			return err
		}
	}
	if n.has(events.Mover) {
		if err := n.startMover(ctx); err != nil {
			return err
		}
	}
	if n.has(events.Runner) {
		n.run(func(ctx context.Context) error { return runner.Run(ctx, n.Process, kinds.sources) })
	}
	if n.has(events.Restorer) {
		n.run(func(ctx context.Context) error { return restorer.Run(ctx, n.Process, kinds.targets) })
	}
	if n.has(events.Scheduler) && n.serving {
		n.startScheduler()
	}
	if n.has(events.Coordinator) {
		return n.startCoordinator()
	}
	return nil
}

func (n *node) startCatalog(ctx context.Context, kinds kinds) error {
	tokens, err := n.Dir.tokens()
	if err != nil {
		return err
	}
	service := catalog.New(n.Process, &app.App{Pulse: n.pulse, Formats: kinds.formats, Scratch: string(n.Dir), Config: n.Config})
	if n.serving {
		n.run(n.keepFolding)
	} else {
		service.DropPending(ctx)
		n.foldHistory(ctx)
	}
	n.handler = service.Handler(n.routes, tokens)
	n.run(service.Run)
	return nil
}

func (n *node) startMover(ctx context.Context) error {
	key, err := n.Dir.moverKey()
	if err != nil {
		return err
	}
	if err := n.Log.Execute(ctx, state.CreateInstallation{ID: events.InstallationID(uuid.NewString()), Recipient: key.Recipient()}); err != nil {
		return err
	}
	n.run(mover.New(n.Process, key, n.Dir.Path("mounts")).Run)
	return nil
}
