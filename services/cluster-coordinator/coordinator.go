// Package coordinator backs up and restores partitioned clusters: as restore
// points through the run driver, and as bundles through HTTP and gRPC.
package coordinator

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/driver"
	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/internal/objectstore/directory"
	"github.com/synvault/synvault/internal/source"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// Options are what a coordinator takes from its process.
type Options struct {
	driver.Process
	Clusters map[string]config.Cluster
	// Dir is the coordinator's own, for spools, safety backups and reports.
	Dir string
	// Dead reports whether another process is known to have died.
	Dead func(events.Worker) bool
}

// Coordinator is the one implementation behind every way to back up or restore
// a cluster.
type Coordinator struct {
	Options
	clusters map[string]*cluster
	// kept holds safety backups and reports.
	kept objectstore.Writer
	// life ends with the process. A restore that has raised its flag outlives
	// its client, but not that.
	life context.Context
	// quiet is how long a cluster must go unwritten before it is overwritten.
	quiet time.Duration
}

// Start returns a coordinator that works until life ends, once it has tidied up
// after any earlier one.
func Start(life context.Context, options Options) (*Coordinator, error) {
	c := &Coordinator{Options: options, clusters: map[string]*cluster{}, kept: directory.New(options.Dir), life: life, quiet: time.Second}
	for name, section := range options.Clusters {
		cluster, err := newCluster(name, section)
		if err != nil {
			return nil, events.Errorf(events.CodeInvalid, "[clusters.%s]: %w", name, err)
		}
		c.clusters[name] = cluster
	}
	if len(c.clusters) > 0 {
		if err := directory.MakeRoot(c.Dir); err != nil {
			return nil, err
		}
	}
	return c, errors.Join(os.RemoveAll(c.spools()), c.haltInterrupted(life))
}

// Run backs up and restores clusters' points until ctx ends.
func (c *Coordinator) Run(ctx context.Context) error {
	return driver.Driver{Process: c.Process, Service: events.Coordinator, Role: roles{
		backups:  driver.Backups{Process: c.Process, Sources: map[events.SourceKind]source.Source{events.SourceCluster: c}},
		restores: driver.Restores{Process: c.Process, Targets: map[events.SourceKind]source.Target{events.SourceCluster: c}},
	}, Slots: c.Limits.Runs + c.Limits.Restores}.Run(ctx)
}

// haltInterrupted records that the restores of this node's earlier lives have halted.
// It resumes none: that is for a person to decide.
func (c *Coordinator) haltInterrupted(ctx context.Context) error {
	for _, flag := range c.Log.Read(state.State.ClusterFlags) {
		if !flag.Restoring || flag.Worker.Node != c.Worker.Node || flag.Worker == c.Worker {
			continue
		}
		err := c.Log.Execute(ctx, state.HaltRestore{
			Cluster: flag.Cluster, ID: flag.Attempt,
			Error: &events.Error{Code: events.CodeInterrupted, Message: "the coordinator stopped during the restore"},
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Coordinator) names() []string { return slices.Sorted(maps.Keys(c.clusters)) }

// cluster looks a cluster up. The name may be left out if there is only one.
func (c *Coordinator) cluster(name string) (*cluster, error) {
	names := c.names()
	if name == "" && len(names) == 1 {
		name = names[0]
	}
	switch found := c.clusters[name]; {
	case found != nil:
		return found, nil
	case len(names) == 0:
		return nil, events.Errorf(events.CodeSourceNotFound, "host %s has no clusters: add a [clusters.NAME] section to its config file", c.Worker.Host)
	case name == "":
		return nil, events.Errorf(events.CodeInvalid, "say which cluster: %s", strings.Join(names, ", "))
	}
	return nil, events.Errorf(events.CodeSourceNotFound, "there is no cluster %.80q; there is %s", name, strings.Join(names, ", "))
}

// flag returns a cluster's flag as the log has it now.
func (c *Coordinator) flag(ctx context.Context, cluster *cluster) (state.ClusterFlag, error) {
	err := c.Log.CatchUp(ctx)
	return c.knownFlag(cluster.name), err
}

func (c *Coordinator) knownFlag(name string) state.ClusterFlag {
	return c.Log.Read(func(s state.State) state.ClusterFlag { return s.ClusterFlag(name) })
}
