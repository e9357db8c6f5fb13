// Package scheduler turns time into requests and alerts. It holds no lock and
// elects no leader: the log accepts each request and each claim once, so any
// number of schedulers may run.
package scheduler

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/synvault/synvault/internal/agenda"
	"github.com/synvault/synvault/internal/bus"
	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// A round comes every second, or as much less often as keeps its reading of
// the state to a small share of one core.
const (
	shortestRest = time.Second
	longestRest  = agenda.LongestPause / 6
	restPerWork  = 300
)

// Service is one scheduler.
type Service struct {
	Log      *bus.Log
	Settings config.Scheduler
	Alerts   config.Alerts
	Logger   *slog.Logger
}

// Run works until ctx ends.
func (s Service) Run(ctx context.Context) error {
	var loops sync.WaitGroup
	loops.Go(func() { s.request(ctx) })
	loops.Go(func() { s.alert(ctx) })
	loops.Wait()
	return nil
}

func (s Service) request(ctx context.Context) {
	plan := agenda.New(s.Settings)
	// A refusal comes back every round for as long as its cause lasts.
	logged := map[string]bool{}
	repeat(ctx, s.Log, plan.Due, func(commands []state.Command) {
		refusals := map[string]bool{}
		for _, command := range commands {
			err := s.Log.Execute(ctx, command)
			if err == nil || ctx.Err() != nil || events.CodeOf(err) == events.CodeRunActive {
				continue
			}
			if refusals[err.Error()] = true; !logged[err.Error()] {
				s.Logger.Warn("scheduled work was refused", "request", fmt.Sprintf("%T", command), "error", err)
			}
		}
		logged = refusals
	})
}

// repeat decides from the current state and acts on that, until ctx ends.
func repeat[Decision any](ctx context.Context, log *bus.Log, decide func(state.State, time.Time) Decision, act func(Decision)) {
	// A state that is behind the log would show slots as missed that were not.
	for ctx.Err() == nil && log.CatchUp(ctx) == nil {
		start := time.Now()
		decision := log.Read(func(s state.State) Decision { return decide(s, start) })
		rest := min(max(restPerWork*time.Since(start), shortestRest), longestRest)
		act(decision)
		select {
		case <-time.After(rest):
		case <-ctx.Done():
		}
	}
}
