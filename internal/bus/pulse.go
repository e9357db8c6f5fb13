package bus

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/synvault/synvault/pkg/events"
)

// Heartbeat says that a process is alive and what it does.
type Heartbeat struct {
	Worker   events.Worker    `json:"worker"`
	Services []events.Service `json:"services"`
	Version  string           `json:"version"`
	// Recipient is a public key whose private half lives and dies with the process.
	Recipient string `json:"recipient"`
	// Heard is the server's time, so that no two clocks are compared.
	Heard time.Time `json:"-"`
}

// Progress says how far a task has come.
type Progress struct {
	Task    events.TaskID `json:"task"`
	Bytes   int64         `json:"bytes"`
	Total   int64         `json:"total,omitempty"`
	Current string        `json:"current,omitempty"`

	host  events.Host
	heard time.Time
}

// Beat sends a heartbeat now and at each interval, until ctx ends.
func (b *Bus) Beat(ctx context.Context, heartbeat Heartbeat, interval time.Duration) error {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		if err := b.publish(fmt.Sprintf("heartbeat.%s.%s", heartbeat.Worker.Host, heartbeat.Worker.Node), heartbeat); err != nil {
			return err
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return nil
		}
	}
}

// Progress publishes how far a task has come.
func (b *Bus) Progress(host events.Host, progress Progress) {
	_ = b.publish(fmt.Sprintf("progress.%s.%s", host, progress.Task), progress) // it is too small to fail
}

// Pulse is what one process has heard of the living, itself among them.
type Pulse struct {
	bus     *Bus
	self    events.Worker
	silence time.Duration
	ready   chan struct{}

	mu         sync.Mutex
	heartbeats map[events.Worker]Heartbeat // by host and node
	progress   map[events.TaskID]Progress
	// missed is when a worker was first asked after and had not been heard.
	missed map[events.Worker]time.Time
	// This process has heard itself without a gap from since until now. Only
	// for that time does another's silence mean anything.
	since, now time.Time
}

// NewPulse returns a pulse to which a worker is dead after the given silence.
// It hears nothing until [Pulse.Listen] runs.
func (b *Bus) NewPulse(self events.Worker, silence time.Duration) *Pulse {
	return &Pulse{
		bus: b, self: self, silence: silence, ready: make(chan struct{}),
		heartbeats: map[events.Worker]Heartbeat{}, progress: map[events.TaskID]Progress{}, missed: map[events.Worker]time.Time{},
	}
}

// Ready closes once the process has heard itself, and so all who came before.
func (p *Pulse) Ready() <-chan struct{} { return p.ready }

// Listen takes in heartbeats and progress until ctx ends.
func (p *Pulse) Listen(ctx context.Context) error {
	// An ordered consumer would resume at its sequence, which means nothing once
	// the stream has been made anew.
	fromTheStart := func(ctx context.Context) (jetstream.Consumer, error) {
		return p.bus.js.CreateConsumer(ctx, pulseStream, jetstream.ConsumerConfig{AckPolicy: jetstream.AckNonePolicy})
	}
	return p.bus.consume(ctx, fromTheStart, bulkPull, func(message jetstream.Msg) error {
		metadata, err := message.Metadata()
		if err == nil {
			err = p.hear(strings.Split(message.Subject(), "."), message.Data(), metadata.Timestamp)
		}
		if err != nil {
			p.bus.park(message, err)
		}
		return nil
	})
}

func (p *Pulse) hear(subject []string, body []byte, heard time.Time) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	host := events.Host(subject[1])
	if subject[0] == "progress" {
		progress := Progress{host: host, heard: heard}
		err := json.Unmarshal(body, &progress)
		p.progress[progress.Task] = progress
		return err
	}

	heartbeat := Heartbeat{Heard: heard}
	if err := json.Unmarshal(body, &heartbeat); err != nil {
		return err
	}
	heartbeat.Worker.Host = host
	p.heartbeats[seat(heartbeat.Worker)] = heartbeat
	delete(p.missed, heartbeat.Worker)
	if heartbeat.Worker == p.self {
		if p.now.IsZero() {
			close(p.ready)
		}
		if heard.Sub(p.now).Abs() > p.silence/2 {
			p.since = heard
		}
		p.now = heard
		maps.DeleteFunc(p.progress, func(_ events.TaskID, old Progress) bool { return heard.Sub(old.heard) > time.Hour })
	}
	return nil
}

// seat is what all the lives of a worker have in common.
func seat(worker events.Worker) events.Worker {
	worker.Born = 0
	return worker
}

// Dead reports whether a worker has been replaced or has fallen silent.
func (p *Pulse) Dead(worker events.Worker) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := p.heartbeats[seat(worker)]
	switch {
	case last.Worker == worker:
		return p.silent(last.Heard)
	case seat(worker) == seat(p.self), last.Worker.Born > worker.Born:
		return true
	}
	// Its own clock says nothing, and its next heartbeat may be on the way.
	if _, known := p.missed[worker]; !known {
		p.missed[worker] = p.now
	}
	return p.silent(p.missed[worker])
}

// SilentSince reports whether the limit has passed since a time, and this
// process has been listening throughout.
func (p *Pulse) SilentSince(t time.Time) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.silent(t)
}

func (p *Pulse) silent(since time.Time) bool {
	return p.now.Sub(since) > p.silence && p.now.Sub(p.since) > p.silence
}

// Living lists the processes that were heard of late, by host.
func (p *Pulse) Living() []Heartbeat {
	p.mu.Lock()
	defer p.mu.Unlock()
	living := slices.DeleteFunc(slices.Collect(maps.Values(p.heartbeats)), func(heartbeat Heartbeat) bool {
		return p.now.Sub(heartbeat.Heard) > p.silence
	})
	slices.SortFunc(living, func(a, b Heartbeat) int {
		return cmp.Or(cmp.Compare(a.Worker.Host, b.Worker.Host), cmp.Compare(b.Worker.Born, a.Worker.Born))
	})
	return living
}

// Offering lists the living processes that run a service.
func (p *Pulse) Offering(service events.Service) []Heartbeat {
	return slices.DeleteFunc(p.Living(), func(heartbeat Heartbeat) bool { return !slices.Contains(heartbeat.Services, service) })
}

// Progress returns what a host last said of a task.
func (p *Pulse) Progress(host events.Host, task events.TaskID) Progress {
	p.mu.Lock()
	defer p.mu.Unlock()
	if progress := p.progress[task]; progress.host == host {
		return progress
	}
	return Progress{}
}
