package s3test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"testing"

	"github.com/synvault/synvault/e2e/harness"
)

// Gate holds requests back, and notes them.
type Gate struct {
	t      testing.TB
	opened chan struct{}
	once   sync.Once

	mu   sync.Mutex
	seen []*http.Request
}

// Hold stops the requests that match until the gate is opened or the test ends.
func (p *Proxy) Hold(t testing.TB, match func(*http.Request) bool) *Gate {
	g := &Gate{t: t, opened: make(chan struct{})}
	t.Cleanup(g.Open)
	p.Inject(When(match, g.hold))
	return g
}

func (g *Gate) hold(w http.ResponseWriter, r *http.Request, server http.Handler) {
	body, _ := io.ReadAll(r.Body) // only then is it noticed that the sender has gone
	r.Body = io.NopCloser(bytes.NewReader(body))
	g.mu.Lock()
	g.seen = append(g.seen, r)
	g.mu.Unlock()
	select {
	case <-g.opened:
		server.ServeHTTP(w, r)
	case <-r.Context().Done():
	}
}

// Open lets the waiting requests through, and all later ones.
func (g *Gate) Open() { g.once.Do(func() { close(g.opened) }) }

// Requests returns those that have come so far, oldest first.
func (g *Gate) Requests() []*http.Request {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.seen)
}

// Await waits for the first n requests, and returns them.
func (g *Gate) Await(n int) []*http.Request {
	g.t.Helper()
	harness.Wait(g.t, fmt.Sprint(n, " requests"), func() bool { return len(g.Requests()) >= n })
	return g.Requests()[:n]
}
