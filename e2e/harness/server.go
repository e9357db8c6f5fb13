package harness

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"syscall"

	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/api"
)

// Server is a running `synvault serve`. URL and Client are set if it runs a catalog.
type Server struct {
	*Process
	URL    string
	Client *api.Client
}

// Serve starts a server on a free loopback port and waits until it is up. The
// host's commands then talk to it.
func (h *Host) Serve(args ...string) *Server {
	h.T.Helper()
	s := &Server{Process: h.Start(append([]string{"serve", "--json", "--listen", "127.0.0.1:0"}, args...)...)}
	var ready struct{ URL string }
	Wait(h.T, "the server", func() bool {
		require.False(h.T, s.Exited(), s.Stderr())
		return json.Unmarshal([]byte(s.Stdout()), &ready) == nil
	})
	if s.URL = ready.URL; s.URL != "" {
		address, err := url.Parse(s.URL)
		require.NoError(h.T, err)
		s.Client = &api.Client{Server: address, Token: h.Token("token"), Transport: &http.Transport{}}
	}
	return s
}

// Token returns the token in a file of the state directory.
func (h *Host) Token(file string) string {
	h.T.Helper()
	token, err := os.ReadFile(h.Path("state", file))
	require.NoError(h.T, err)
	return strings.TrimSpace(string(token))
}

// Stop ends the server as systemd would.
func (s *Server) Stop() {
	s.t.Helper()
	s.Signal(syscall.SIGTERM)
	result := s.Wait()
	require.Zero(s.t, result.Status, result.Stderr)
}

// Answer is what a server said to a request. The Body of an event stream, which
// need not end, is left unread.
type Answer struct {
	Status int
	Header http.Header
	Body   string
}

// Send makes a request with headers given as name, value. It adds no token and
// follows no redirect.
func (s *Server) Send(method, path, body string, headers ...string) Answer {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.URL+path, strings.NewReader(body))
	require.NoError(s.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := s.Client.Transport.RoundTrip(request)
	require.NoError(s.t, err)
	defer response.Body.Close()
	var text []byte
	if response.Header.Get("Content-Type") != "text/event-stream" {
		text, err = io.ReadAll(response.Body)
		require.NoError(s.t, err)
	}
	return Answer{Status: response.StatusCode, Header: response.Header, Body: string(text)}
}
