package harness

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Patience is how long a test waits for anything. It suits an emulated machine.
const Patience = 3 * time.Minute

// Wait returns once a condition holds.
func Wait(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(10 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "gave up waiting for %s", what)
	}
}

// Result is how a command ended. Status is -1 after a signal.
type Result struct {
	Stdout, Stderr string
	Status         int
}

// Process is a command under way. It is killed when the test ends.
type Process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr output
	exited         chan struct{}
}

// Start starts a command.
func (h *Host) Start(args ...string) *Process {
	h.T.Helper()
	return h.StartProgram(cmp.Or(h.Program, Binary(h.T)), args...)
}

// StartProgram starts any program in the host's folder and environment.
func (h *Host) StartProgram(program string, args ...string) *Process {
	h.T.Helper()
	p := &Process{t: h.T, cmd: exec.Command(program, args...), exited: make(chan struct{})}
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr, p.cmd.Env = h.Dir, &p.stdout, &p.stderr, h.Environment()
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	p.cmd.WaitDelay = time.Second
	require.NoError(h.T, p.cmd.Start())
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait() // Result has the status
	}()
	h.T.Cleanup(func() {
		p.Kill()
		if stderr := p.stderr.String(); strings.Contains(stderr, "WARNING: DATA RACE") || strings.Contains(stderr, "\ngoroutine ") {
			h.T.Errorf("synvault %q crashed:\n%s", args, stderr)
		}
	})
	return p
}

// Environment returns that of the host's commands.
func (h *Host) Environment() []string {
	return append(append(os.Environ(),
		"SYNVAULT_STATE="+h.State(), "SYNVAULT_CONFIG="+h.ConfigFile(), "SYNVAULT_SERVER=",
		"AWS_EC2_METADATA_DISABLED=true", "GORACE=atexit_sleep_ms=0",
	), h.Env...)
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Stdout returns what has been written there so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr returns what has been written there so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Signal signals the process, if it is still there.
func (p *Process) Signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) }

// Kill is kill -9, and waits for the end.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.exited
}

// Wait waits for the end. A process that hangs is made to show its goroutines.
func (p *Process) Wait() Result {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(Patience):
		p.Signal(syscall.SIGQUIT)
		<-p.exited
		p.t.Fatalf("%q hung", p.cmd.Args)
	}
	return Result{Stdout: p.Stdout(), Stderr: p.Stderr(), Status: p.cmd.ProcessState.ExitCode()}
}

// output is a buffer that one goroutine writes while others read.
type output struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.String()
}

// Succeed waits for a process that must succeed, and returns its standard output.
func (p *Process) Succeed() string {
	p.t.Helper()
	result := p.Wait()
	require.Zero(p.t, result.Status, "%q\n%s", p.cmd.Args, result.Stderr)
	return result.Stdout
}
