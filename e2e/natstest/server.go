package natstest

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/loopbacktest"
)

// Server is one NATS server, which keeps its address and data over restarts.
type Server struct {
	Name string
	// Address is where clients connect.
	Address string
	// Dir holds nats.conf, nats.log and the JetStream store.
	Dir string
	// Routes carries all that passes between this server and the others.
	Routes Link

	t            testing.TB
	routeAddress string
	// nowhere is what the server advertises, so that no route goes round a link.
	nowhere string
	peers   []string

	cmd      *exec.Cmd
	requests io.Writer
	answers  *bufio.Reader
}

func newServer(t testing.TB, name string) *Server {
	s := &Server{t: t, Name: name, Dir: t.TempDir(), Address: loopbacktest.Address(t), routeAddress: loopbacktest.Address(t), nowhere: loopbacktest.Address(t)}
	t.Cleanup(s.Kill)
	return s
}

func (s *Server) routeTo(peer *Server) {
	s.peers = append(s.peers, fmt.Sprintf("%q", "nats://"+relay(s.t, peer.routeAddress, &s.Routes, &peer.Routes)))
}

func (s *Server) configFile() string { return filepath.Join(s.Dir, "nats.conf") }

func (s *Server) configure(extra string) {
	config := fmt.Sprintf("server_name: %q\nlisten: %q\nmax_payload: 8MB\nlog_file: %q\njetstream { store_dir: %q, sync_interval: always }\n",
		s.Name, s.Address, filepath.Join(s.Dir, "nats.log"), s.Dir)
	if len(s.peers) > 0 {
		config += fmt.Sprintf("cluster { name: test, listen: %q, advertise: %q, no_advertise: true, routes: [%s] }\n",
			s.routeAddress, s.nowhere, strings.Join(s.peers, ", "))
	}
	require.NoError(s.t, os.WriteFile(s.configFile(), []byte(config+extra+"\n"), 0o600))
}

// Start starts a server that is down, and does not wait for it.
func (s *Server) Start() {
	s.t.Helper()
	self, err := os.Executable()
	require.NoError(s.t, err)
	s.cmd = exec.Command(self)
	s.cmd.Env, s.cmd.Stderr = append(os.Environ(), configVariable+"="+s.configFile()), os.Stderr
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	s.requests, err = s.cmd.StdinPipe()
	require.NoError(s.t, err)
	answers, err := s.cmd.StdoutPipe()
	require.NoError(s.t, err)
	s.answers = bufio.NewReader(answers)
	require.NoError(s.t, s.cmd.Start())
}

// Signal signals a server that has been started.
func (s *Server) Signal(signal syscall.Signal) { _ = s.cmd.Process.Signal(signal) }

// Kill is kill -9, and waits for the end.
func (s *Server) Kill() {
	if s.cmd != nil {
		s.Signal(syscall.SIGKILL)
		_ = s.cmd.Wait() // it reports the signal
		s.cmd = nil
	}
}

func (s *Server) ask(request string) {
	s.t.Helper()
	_, _ = fmt.Fprintln(s.requests, request) // a server that has gone gives no answer
	answer, _ := s.answers.ReadString('\n')
	if answer = strings.TrimSpace(answer); answer != done {
		log, _ := os.ReadFile(filepath.Join(s.Dir, "nats.log"))
		s.t.Fatalf("%s: %s: %s\n%s", s.Name, request, answer, log)
	}
}
