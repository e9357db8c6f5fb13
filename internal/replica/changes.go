package replica

import (
	"sync"

	"github.com/synvault/synvault/pkg/events"
)

// These stand for all owners in [Replica.Changed]. Milestones leaves out the
// steps of single streams, which are most of a large run's events.
const (
	Everyone   events.Owner = ""
	Milestones events.Owner = "*"
)

// changes wakes those who wait for the state to move.
type changes struct {
	mu       sync.Mutex
	sequence uint64
	// latest holds the last event of each owner that has had one since the start.
	latest  map[events.Owner]uint64
	waiting map[events.Owner]chan struct{}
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

// ChangedSince returns the owners of the events after a sequence that this
// process has seen, and the sequence to ask with next time.
func (c *changes) ChangedSince(sequence uint64) (owners []events.Owner, next uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for owner, latest := range c.latest {
		if latest > sequence {
			owners = append(owners, owner)
		}
	}
	return owners, c.sequence
}

func (c *changes) announce(sequence uint64, entries []Entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sequence = sequence
	if c.latest == nil {
		c.latest = map[events.Owner]uint64{}
	}
	for _, entry := range entries {
		c.latest[entry.Event.Owner] = entry.Sequence
		c.wake(entry.Event.Owner)
		switch entry.Event.Payload.(type) {
		case events.UploadOpened, events.StreamSent, events.StreamUploaded:
		default:
			c.wake(Milestones)
		}
	}
	c.wake(Everyone)
}

func (c *changes) wake(owner events.Owner) {
	if waiting, found := c.waiting[owner]; found {
		close(waiting)
		delete(c.waiting, owner)
	}
}
