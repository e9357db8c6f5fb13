//go:build lab

package vms

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
)

// fakeAgent answers libvirt in place of a guest's agent, so that it can misbehave.
type fakeAgent struct {
	// journal gets a line for each freeze and thaw. Hooks and shims add theirs.
	journal string

	serial sync.Mutex // like the real one, it takes one command at a time
	mu     sync.Mutex
	frozen bool
	faults faults
}

// faults run after the freeze or thaw itself, and give its answer.
type faults struct {
	freeze, thaw func() (int, error)
}

// startWithFakeAgent starts a VM whose channel leads to the agent. libvirt talks
// to an agent only once the guest has opened the port, and QEMU takes a
// console port as always open.
func startWithFakeAgent(t *testing.T, m machine) (machine, *fakeAgent) {
	t.Helper()
	dir, err := os.MkdirTemp("", "agent") // short enough for a socket
	require.NoError(t, err)
	agent := &fakeAgent{journal: writeFile(t, filepath.Join(dir, "journal"), "")}
	listener, err := net.Listen("unix", filepath.Join(dir, "socket"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, errors.Join(listener.Close(), os.RemoveAll(dir))) })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go agent.serve(conn)
		}
	}()

	m.Devices += `<channel type='unix'><source mode='connect' path='` + listener.Addr().String() + `'/>
		<target type='virtio' name='org.qemu.guest_agent.0'/><alias name='ua-agent'/></channel>`
	m.Extra += `<qemu:override><qemu:device alias='ua-agent'><qemu:frontend>
		<qemu:property name='driver' type='string' value='virtconsole'/></qemu:frontend></qemu:device></qemu:override>`
	m = define(t, m)
	start(t, m.Name)
	return m, agent
}

func (a *fakeAgent) serve(conn net.Conn) {
	defer conn.Close()
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		var request struct {
			Execute   string
			Arguments struct{ ID uint64 }
		}
		if json.Unmarshal(bytes.TrimLeft(lines.Bytes(), "\xff"), &request) != nil {
			continue
		}
		value, err := a.execute(request.Execute, request.Arguments.ID)
		reply := map[string]any{"return": value}
		if err != nil {
			reply = map[string]any{"error": map[string]string{"class": "GenericError", "desc": err.Error()}}
		}
		if json.NewEncoder(conn).Encode(reply) != nil {
			return
		}
	}
}

func (a *fakeAgent) execute(command string, id uint64) (any, error) {
	a.serial.Lock()
	defer a.serial.Unlock()
	switch command {
	case "guest-sync":
		return id, nil
	case "guest-fsfreeze-status":
		return map[bool]string{true: "frozen", false: "thawed"}[a.isFrozen()], nil
	case "guest-fsfreeze-freeze":
		return a.set(true, "freeze")()
	case "guest-fsfreeze-thaw":
		return a.set(false, "thaw")()
	}
	return struct{}{}, nil
}

func (a *fakeAgent) set(frozen bool, verb string) (answer func() (int, error)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.frozen == frozen {
		return func() (int, error) { return 0, nil }
	}
	a.frozen = frozen
	if journal, err := os.OpenFile(a.journal, os.O_WRONLY|os.O_APPEND, 0); err == nil {
		_, _ = journal.WriteString(verb + "\n")
		_ = journal.Close()
	}
	if answer = a.faults.thaw; frozen {
		answer = a.faults.freeze
	}
	if answer == nil {
		answer = func() (int, error) { return 2, nil }
	}
	return answer
}

func (a *fakeAgent) isFrozen() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.frozen
}

// reset starts a test afresh.
func (a *fakeAgent) reset(t *testing.T, f faults) {
	t.Helper()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.frozen, a.faults = false, f
	writeFile(t, a.journal, "")
}

func (a *fakeAgent) history(t *testing.T) []string {
	t.Helper()
	return strings.Fields(readFile(t, a.journal))
}

func (a *fakeAgent) awaitThaw(t *testing.T) {
	t.Helper()
	harness.Wait(t, "the thaw", func() bool { return !a.isFrozen() })
}
