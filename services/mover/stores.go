package mover

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/synvault/synvault/internal/driver"
	"github.com/synvault/synvault/internal/location"
	"github.com/synvault/synvault/internal/seal"
	"github.com/synvault/synvault/pkg/events"
)

// linger is how long a store stays open unused, so that a transfer keeps its
// mount and its connections from one segment to the next.
const linger = 30 * time.Second

// stores shares each open store among all who use it.
type stores struct {
	driver.Process
	key       seal.Key
	mountRoot string

	mu      sync.Mutex
	entries map[string]*entry // by settings, so that an edit takes effect
}

type entry struct {
	open  func() (place, error)
	users int
	idle  *time.Timer
}

func newStores(process driver.Process, key seal.Key, mountRoot string) *stores {
	return &stores{Process: process, key: key, mountRoot: mountRoot, entries: map[string]*entry{}}
}

func (s *stores) open(ctx context.Context, settings events.Repository) (opened, error) {
	name := fmt.Sprint(settings)
	s.mu.Lock()
	shared, found := s.entries[name]
	if !found {
		// Opening happens outside the lock: one hung mount stalls no other.
		shared = &entry{open: sync.OnceValues(func() (place, error) {
			bounded, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.Limits.Stall.Duration)
			defer cancel()
			return s.openPlace(bounded, location.Request{Repository: settings})
		})}
		s.entries[name] = shared
	}
	if shared.users++; shared.idle != nil {
		shared.idle.Stop()
	}
	s.mu.Unlock()

	store, err := shared.open()
	if err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.entries[name] == shared {
			delete(s.entries, name)
		}
		return opened{}, err
	}
	return store.repository(settings, func() { s.release(name, shared) }), nil
}

func (s *stores) release(name string, shared *entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if shared.users--; shared.users == 0 {
		shared.idle = time.AfterFunc(linger, func() { s.closeIfIdle(name) })
	}
}

func (s *stores) closeIfIdle(name string) {
	s.mu.Lock()
	shared, found := s.entries[name]
	idle := found && shared.users == 0
	if idle {
		shared.idle.Stop()
		delete(s.entries, name)
	}
	s.mu.Unlock()
	if idle {
		store, _ := shared.open() // it opened, or it would not be here
		if err := store.Close(); err != nil {
			s.Logger.Warn("close a repository", "error", err)
		}
	}
}

func (s *stores) closeAll() {
	s.mu.Lock()
	names := slices.Collect(maps.Keys(s.entries))
	s.mu.Unlock()
	for _, name := range names {
		s.closeIfIdle(name)
	}
}
