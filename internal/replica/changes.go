package replica

import (
	"sync"

	"github.com/synvault/synvault/pkg/events"
)

// Everyone stands for all owners in [Replica.Changed].
const Everyone events.Owner = ""

// changes wakes those who wait for the state to move.
type changes struct {
	mu       sync.Mutex
	sequence uint64
	waiting  map[events.Owner]chan struct{}
}

// Sequence returns that of the last event folded.
func (c *changes) Sequence() uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.sequence
}

// Changed returns a channel that closes when an owner's next event is folded.
// Call it before reading the state, so that no change falls in between.
func (c *changes) Changed(owner events.Owner) <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waiting == nil {
		c.waiting = map[events.Owner]chan struct{}{}
	}
	if c.waiting[owner] == nil {
		c.waiting[owner] = make(chan struct{})
	}
	return c.waiting[owner]
}

func (c *changes) announce(sequence uint64, entries []Entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sequence = sequence
	for _, entry := range entries {
		c.wake(entry.Event.Owner)
	}
	c.wake(Everyone)
}

func (c *changes) wake(owner events.Owner) {
	if waiting, found := c.waiting[owner]; found {
		close(waiting)
		delete(c.waiting, owner)
	}
}
