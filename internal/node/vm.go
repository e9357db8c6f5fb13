package node

import (
	"context"

	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/source/dataset"
	"github.com/synvault/synvault/internal/source/vm"
	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/zfs"
)

func newVMs(dir Dir, cfg config.Config, datasets *dataset.Host) *vm.Host {
	return vm.New(zfs.New(), datasets, cfg, string(dir))
}

// addVMs adds the source and the target of VMs.
func (n *node) addVMs(all kinds, datasets *dataset.Host) {
	vms := newVMs(n.Dir, n.Config, datasets)
	all.sources[events.SourceVM], all.targets[events.SourceVM] = vms, vms
}

// thawGuests comes before the bus, which a frozen guest must not wait for.
func (n *node) thawGuests(context.Context) error {
	n.run(func(ctx context.Context) error {
		thawed, err := newVMs(n.Dir, n.Config, dataset.New(zfs.New())).Thaw(ctx)
		for _, name := range thawed {
			n.Logger.Warn("thawed a guest that a crash had left frozen", "vm", name)
		}
		if err != nil && ctx.Err() == nil {
			n.Logger.Error("thaw guests", "error", err)
		}
		return nil
	})
	return nil
}
