package node

import (
	"net/http"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/pkg/clusterpb"
	"github.com/synvault/synvault/pkg/events"
	coordinator "github.com/synvault/synvault/services/cluster-coordinator"
)

// addClusters adds the format in which a cluster's point is written out.
func (n *node) addClusters(all kinds) {
	all.formats[events.SourceCluster] = coordinator.WriteBundle
	if !n.has(events.Coordinator) {
		n.routes.HandleFunc(api.ClusterPrefix, func(w http.ResponseWriter, _ *http.Request) {
			api.WriteError(w, events.Errorf(events.CodeUnavailable, "this server runs no %s, which bundles need beside the catalog", events.Coordinator))
		})
	}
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
