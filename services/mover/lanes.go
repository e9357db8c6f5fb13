package mover

import (
	"context"

	"github.com/synvault/synvault/internal/bus"
	"github.com/synvault/synvault/internal/state"
)

// segmentsPerSilence is how many times sooner a dead mover's segments pass to
// another than its tasks do. Moving a segment twice does no harm.
const segmentsPerSilence = 4

// serveSegments takes segments from the queues of the transfers under way.
func (m *Mover) serveSegments(ctx context.Context) error {
	serving := map[bus.Queue]context.CancelFunc{}
	for {
		changed := m.Log.Changed()
		wanted := m.Log.Read(m.queues)
		for queue := range wanted {
			if serving[queue] == nil {
				serving[queue] = m.openLanes(ctx, queue)
			}
		}
		for queue, stop := range serving {
			if !wanted[queue] {
				stop()
				delete(serving, queue)
			}
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil // a lane may be stuck in a system call, so none is waited for
		}
	}
}

func (m *Mover) queues(s state.State) map[bus.Queue]bool {
	queues := map[bus.Queue]bool{}
	for _, task := range s.OpenTasks() {
		if task.Noun.Transfers() && task.State.Active() && task.OnHost.Claimed() && s.MayMove(m.Worker.Host, *task) {
			queues[bus.QueueOf(*task)] = true
		}
	}
	return queues
}

// openLanes serves a queue until stop is called. Segments in hand are finished.
func (m *Mover) openLanes(ctx context.Context, queue bus.Queue) (stop context.CancelFunc) {
	taking, stop := context.WithCancel(ctx)
	m.Bus.ServeSegments(taking, queue, m.Limits.Silence.Duration/segmentsPerSilence, func(segment bus.Segment, moving func(int)) error {
		err := m.move(ctx, queue, segment, moving)
		if ctx.Err() != nil {
			return ctx.Err() // whatever a mover that is stopping ran into, another goes on
		}
		return err
	})
	return stop
}
