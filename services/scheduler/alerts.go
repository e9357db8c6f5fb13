package scheduler

import (
	"context"
	"sync"
	"time"

	"github.com/synvault/synvault/internal/alert"
	"github.com/synvault/synvault/internal/health"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// alert has a loop of its own, so that a hung webhook delays no backup.
func (s Service) alert(ctx context.Context) {
	channels := alert.Channels(s.Alerts)
	if len(channels) == 0 {
		return
	}
	due := func(current state.State, now time.Time) [][]state.ClaimAlert {
		report, sent := health.Assess(current, now), current.Alerts()
		claims := make([][]state.ClaimAlert, len(channels))
		for i, channel := range channels {
			claims[i] = channel.Due(report, sent, now)
		}
		return claims
	}
	repeat(ctx, s.Log, due, func(claims [][]state.ClaimAlert) {
		var sending sync.WaitGroup
		for i, channel := range channels {
			sending.Go(func() {
				if err := s.deliver(ctx, channel, claims[i]); err != nil && ctx.Err() == nil {
					s.Logger.Warn("an alert did not get through and will be sent again", "error", err)
				}
			})
		}
		sending.Wait()
	})
}

// deliver stops at the first failure, and leaves the rest to a later round.
func (s Service) deliver(ctx context.Context, channel alert.Channel, claims []state.ClaimAlert) error {
	for _, claim := range claims {
		err := s.Log.Execute(ctx, claim)
		if events.CodeOf(err) == events.CodeInUse {
			continue // another scheduler has it
		}
		if err == nil {
			err = channel.Send(ctx, claim.Notice)
		}
		if err == nil {
			err = s.Log.Execute(ctx, state.RecordDelivery(claim.AlertClaimed))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
