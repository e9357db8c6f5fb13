package mover

import (
	"context"

	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// takeOver makes this installation the owner of every job with points here.
func (m *Mover) takeOver(ctx context.Context, repo opened) (events.Result, error) {
	result, err := m.scan(ctx, repo)
	if err != nil {
		return result, err
	}
	self := m.Log.Read(state.State.Installation).ID
	for _, job := range m.Log.Read(state.State.Jobs) {
		if len(m.Log.Read(func(s state.State) []events.Point { return s.ListedPoints(job.ID, repo.settings.ID) })) == 0 {
			continue
		}
		if err := repo.WriteJob(ctx, self, job.Job); err != nil {
			return result, repo.lasting(err)
		}
		if err := m.Log.Execute(ctx, state.AdoptJob{Job: job.Job, Installation: self}); err != nil {
			return result, err
		}
	}
	return result, nil
}
