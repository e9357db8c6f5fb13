package node

import (
	"context"
	"net/http"

	"github.com/google/uuid"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/clusterpb"
	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/services/catalog"
	coordinator "github.com/synvault/synvault/services/cluster-coordinator"
	"github.com/synvault/synvault/services/mover"
	"github.com/synvault/synvault/services/restorer"
	"github.com/synvault/synvault/services/runner"
	"github.com/synvault/synvault/services/scheduler"
)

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
		n.run(scheduler.Service{Log: n.Log, Settings: n.Config.Scheduler, Alerts: n.Config.Alerts, Logger: n.Logger}.Run)
	}
	if n.has(events.Coordinator) {
		return n.startCoordinator()
	}
	n.routes.HandleFunc(api.ClusterPrefix, func(w http.ResponseWriter, _ *http.Request) {
		api.WriteError(w, events.Errorf(events.CodeUnavailable, "this server runs no %s, which bundles need beside the catalog", events.Coordinator))
	})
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

// startCoordinator runs the cluster coordinator and adds its routes.
func (n *node) startCoordinator() error {
	service, err := coordinator.Start(n.life, coordinator.Options{
		Process: n.Process, Clusters: n.Config.Clusters, Dir: n.Dir.Path("clusters"),
		// Only a catalog listens for heartbeats.
		Dead: func(worker events.Worker) bool { return n.pulse != nil && n.pulse.Dead(worker) },
	})
	if err != nil {
		return err
	}
	handler := service.Handler()
	n.routes.Handle(api.ClusterPrefix, handler)
	n.routes.Handle("/"+clusterpb.ClusterServiceName+"/", handler)
	n.run(service.Run)
	if n.serving {
		n.run(service.ServeGates)
	}
	return nil
}
