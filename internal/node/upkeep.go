package node

import (
	"context"
	"slices"
	"time"

	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

const (
	admitRetry = time.Second
	// foldsPerHistory is how often the log's age is looked at, unless that is over an hour.
	foldsPerHistory = 10
)

// keepLogins keeps the bus's logins in step with the log.
func (n *node) keepLogins(ctx context.Context) error {
	var admitted []state.Login
	for {
		changed, logins := n.Log.Changed(), n.Log.Read(state.State.Logins)
		var retry <-chan time.Time
		if !slices.Equal(logins, admitted) {
			if err := n.admit(ctx, logins); err == nil {
				admitted = logins
			} else if ctx.Err() == nil {
				n.Logger.Warn("could not bring the bus's logins up to date", "error", err)
				changed, retry = nil, time.After(admitRetry)
			}
		}
		select {
		case <-changed:
		case <-retry:
		case <-ctx.Done():
			return nil
		}
	}
}

func (n *node) admit(ctx context.Context, logins []state.Login) error {
	var valid, revoked []events.Login
	for _, login := range logins {
		if login.Revoked {
			revoked = append(revoked, login.Login)
		} else {
			valid = append(valid, login.Login)
		}
	}
	return n.Bus.Admit(ctx, valid, revoked)
}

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
