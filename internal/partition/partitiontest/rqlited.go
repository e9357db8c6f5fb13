package partitiontest

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/loopbacktest"
	"github.com/synvault/synvault/internal/process"
)

// rqlited is three processes of the real thing.
type rqlited struct {
	api, raft [nodeCount]config.Node
	processes [nodeCount]io.Closer
}

func startRqlited(t testing.TB) Rqlite {
	dir := t.TempDir()
	users := filepath.Join(dir, "users.json")
	require.NoError(t, os.WriteFile(users, fmt.Appendf(nil, `[
		{"username": %q, "password": %q, "perms": ["query", "backup", "status", "load", "execute"]},
		{"username": "*", "perms": ["join", "ready"]}]`, User, Password), 0o600))

	var r rqlited
	var first string
	for i := range nodeCount {
		api, raft := loopbacktest.Address(t), loopbacktest.Address(t)
		r.api[i], r.raft[i] = address("http", api), address("raft", raft)
		argv := []string{"rqlited", "-node-id", fmt.Sprint(i), "-http-addr", api, "-raft-addr", raft, "-auth", users}
		if i == 0 {
			first = raft
		} else {
			argv = append(argv, "-join", first)
		}
		running, err := process.Command{Argv: append(argv, filepath.Join(dir, fmt.Sprint(i)))}.Stream(t.Context())
		require.NoError(t, err)
		r.processes[i] = running
		t.Cleanup(func() { _ = running.Close() }) // it may have been killed before
		require.Eventually(t, func() bool {
			reply, err := Send(http.MethodGet, string(r.api[i])+"/readyz", nil)
			return err == nil && reply.Status == http.StatusOK
		}, Patience, 20*time.Millisecond, "rqlited did not become ready")
	}
	return &r
}

func (r *rqlited) Addresses(protocol config.Protocol) []config.Node {
	if protocol == config.ProtocolNode {
		return r.raft[:]
	}
	return r.api[:]
}

func (r *rqlited) KillLeader(t testing.TB) {
	require.Eventually(t, func() bool {
		for i, node := range r.api {
			if reply, err := Send(http.MethodGet, string(node)+"/status?key=store.raft.state", nil); err == nil && strings.Contains(reply.Body, "Leader") {
				return r.processes[i].Close() == nil
			}
		}
		return false
	}, Patience, 20*time.Millisecond, "no node leads")
}
