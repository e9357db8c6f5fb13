package alert_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/alert"
	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/pkg/events"
)

func TestEachKindOfChannelHasItsRequest(t *testing.T) {
	requests := make(chan [2]string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- [2]string{r.Method, string(body)}
	}))
	defer server.Close()
	channels := alert.Channels(config.Alerts{
		Webhooks: []config.Webhook{{URL: server.URL}, {URL: server.URL, Format: config.WebhookSlack}},
		Pings:    []config.Ping{{URL: server.URL}},
	})
	notice := events.Notice{ID: "1", Status: events.Resolved, Topic: events.TopicFailure, Job: "web", Message: `"<!channel>" & co`}
	for i, want := range []string{
		`{"id": "1", "status": "resolved", "topic": "failure", "job": "web", "message": "\"<!channel>\" & co"}`,
		`{"text": "synvault, resolved: \"&lt;!channel&gt;\" &amp; co", "mrkdwn": false}`,
	} {
		require.NoError(t, channels[i].Send(t.Context(), notice))
		request := <-requests
		assert.Equal(t, http.MethodPost, request[0])
		assert.JSONEq(t, want, request[1])
	}
	require.NoError(t, channels[2].Send(t.Context(), notice))
	assert.Equal(t, [2]string{http.MethodGet, ""}, <-requests)
}

func TestFailuresNameTheChannelButNotItsURL(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("/secret-moved", http.RedirectHandler("/elsewhere", http.StatusFound))
	mux.HandleFunc("/elsewhere", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("/secret-cut", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	server := httptest.NewServer(mux)
	defer server.Close()
	for path, cause := range map[string]string{"/secret-moved": "302", "/secret-gone": "404", "/secret-cut": "EOF"} {
		channel := alert.Channels(config.Alerts{Webhooks: []config.Webhook{{URL: server.URL + path}}})[0]
		err := channel.Send(t.Context(), events.Notice{})
		require.ErrorContains(t, err, "webhook 1: ")
		assert.ErrorContains(t, err, cause)
		assert.NotContains(t, err.Error()+channel.ID, "secret")
	}
}
