package harness

import (
	"encoding/json"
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
