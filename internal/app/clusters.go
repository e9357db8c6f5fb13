package app

import (
	"maps"
	"slices"

	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// Cluster is what the log knows of a cluster.
type Cluster struct {
	state.ClusterFlag
	Jobs   []Job
	Newest *RestorePoint
}

// Clusters lists by name those that have a job or have been restored.
func (a *App) Clusters() []Cluster { return a.Log.Read(clusters) }

func clusters(s state.State) []Cluster {
	named := map[string]Cluster{}
	for _, flag := range s.ClusterFlags() {
		named[flag.Cluster] = Cluster{ClusterFlag: flag}
	}
	for _, job := range s.Jobs() {
		if job.Source.Kind != events.SourceCluster || forgotten(job) {
			continue
		}
		cluster := named[job.Source.Name]
		cluster.Cluster, cluster.Jobs = job.Source.Name, append(cluster.Jobs, showJob(s, job))
		for _, point := range s.Points(job.ID, state.NewestFirst, "") {
			if cluster.Newest == nil || point.CreatedAt.After(cluster.Newest.CreatedAt) {
				cluster.Newest = new(showPoint(s, point))
			}
			break
		}
		named[cluster.Cluster] = cluster
	}
	var all []Cluster
	for _, name := range slices.Sorted(maps.Keys(named)) {
		all = append(all, named[name])
	}
	return all
}
