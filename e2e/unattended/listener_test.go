package unattended

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/pkg/events"
)

// listener is a webhook and a dead-man service.
type listener struct {
	t *testing.T
	// config points a scheduler at it.
	config string

	mu    sync.Mutex
	heard []string
}

func listen(t *testing.T) *listener {
	l := &listener{t: t}
	web := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		line := "ping"
		if r.URL.Path == "/hook" {
			var notice events.Notice
			assert.NoError(t, json.NewDecoder(r.Body).Decode(&notice))
			line = fmt.Sprintf("%s %s %s", notice.Status, notice.Topic, notice.Job)
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		l.heard = append(l.heard, line)
	}))
	t.Cleanup(web.Close)
	l.config = fmt.Sprintf("[[alerts.webhooks]]\nurl = '%s/hook'\n[[alerts.pings]]\nurl = '%[1]s/ping'", web.URL)
	return l
}

// count says how often a line was heard: "ping", or a notice's "STATUS TOPIC JOB".
func (l *listener) count(line string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(l.heard), func(heard string) bool { return heard != line }))
}

func (l *listener) await(line string) {
	l.t.Helper()
	harness.Wait(l.t, line, func() bool { return l.count(line) > 0 })
}
