package node

import (
	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/source"
	"github.com/synvault/synvault/internal/source/command"
	"github.com/synvault/synvault/internal/source/dataset"
	"github.com/synvault/synvault/internal/source/vm"
	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/zfs"
	coordinator "github.com/synvault/synvault/services/cluster-coordinator"
)

// kinds is what this build can do with each kind of source. The coordinator is
// the source and the target of clusters itself.
type kinds struct {
	sources map[events.SourceKind]source.Source
	targets map[events.SourceKind]source.Target
	formats map[events.SourceKind]source.Format
}

func (n *node) kinds() kinds {
	datasets := dataset.New(zfs.New())
	vms := newVMs(n.Dir, n.Config, datasets)
	return kinds{
		sources: map[events.SourceKind]source.Source{
			events.SourceZFS: datasets, events.SourceVM: vms, events.SourceCommand: command.Commands(n.Config.Commands),
		},
		targets: map[events.SourceKind]source.Target{
			events.SourceZFS: datasets, events.SourceVM: vms, events.SourceCommand: command.Target{},
		},
		formats: map[events.SourceKind]source.Format{
			events.SourceZFS: source.WriteSingle, events.SourceVM: source.WriteSingle, events.SourceCommand: source.WriteSingle,
			events.SourceCluster: coordinator.WriteBundle,
		},
	}
}

func newVMs(dir Dir, cfg config.Config, datasets *dataset.Host) *vm.Host {
	return vm.New(zfs.New(), datasets, cfg, string(dir))
}
