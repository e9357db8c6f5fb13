package node

import (
	"context"

	"github.com/synvault/synvault/internal/source/dataset"
	"github.com/synvault/synvault/pkg/zfs"
)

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
