package driver

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/synvault/synvault/internal/bus"
	"github.com/synvault/synvault/internal/stall"
	"github.com/synvault/synvault/pkg/events"
)

// Progress is published after this many bytes or this long, whichever is rarer.
const (
	progressBytes    = 64 << 20
	progressInterval = time.Second
)

// Meter counts a task's bytes and publishes its progress.
type Meter struct {
	process Process

	mu        sync.Mutex
	now, last bus.Progress
	lastAt    time.Time
}

// Meter returns a meter for a task. The total is 0 if it is not known.
func (p Process) Meter(task events.TaskID, total int64) *Meter {
	return &Meter{process: p, now: bus.Progress{Task: task, Total: total}}
}

// Reader counts what is read from r, which holds what current names.
func (m *Meter) Reader(ctx context.Context, current string, r io.Reader) io.Reader {
	return stall.Reader(ctx, r, func(n int) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.now.Bytes, m.now.Current = m.now.Bytes+int64(n), current
		news := m.now.Bytes-m.last.Bytes >= progressBytes || m.now.Current != m.last.Current
		if news && time.Since(m.lastAt) >= progressInterval {
			m.last, m.lastAt = m.now, time.Now()
			m.process.Bus.Progress(m.process.Worker.Host, m.now)
		}
	})
}

// Bytes returns how many have been counted.
func (m *Meter) Bytes() int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.now.Bytes
}
