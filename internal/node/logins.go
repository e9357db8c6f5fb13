package node

import (
	"context"
	"slices"
	"time"

	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

const admitRetry = time.Second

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
