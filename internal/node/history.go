package node

import (
	"context"
	"time"
)

// foldsPerHistory is how often the log's age is looked at, unless that is over an hour.
const foldsPerHistory = 10

// foldHistory bounds the log. A failure costs only space, so it stops nothing.
func (n *node) foldHistory(ctx context.Context) {
	if err := n.Log.FoldHistory(ctx, n.Limits.History.Duration); err != nil && ctx.Err() == nil {
		n.Logger.Warn("could not fold old history away", "error", err)
	}
}

func (n *node) keepFolding(ctx context.Context) error {
	ticker := time.NewTicker(min(time.Hour, n.Limits.History.Duration/foldsPerHistory))
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			n.foldHistory(ctx)
		case <-ctx.Done():
			return nil
		}
	}
}
