package freeze

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// startAllowance is the time that a watchdog may take to start on a busy host.
const startAllowance = 10 * time.Second

// process is a watchdog as its parent sees it.
type process struct {
	input   io.Closer
	reports chan report
	done    chan struct{}
	err     error // valid once done is closed
}

// start does not use package process, whose children die with synvault.
func start(o order) (*process, error) {
	if err := os.MkdirAll(o.Freezer.Dir, 0o700); err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{
		// This path survives an upgrade of the binary. It also gives the child
		// another name, so that "killall -9 synvault" spares it.
		Path:        "/proc/self/exe",
		Args:        []string{"thaw", Command},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{input: input, reports: make(chan report, 2), done: make(chan struct{})}
	go func() {
		for decoder := json.NewDecoder(output); ; {
			var r report
			if decoder.Decode(&r) != nil {
				break
			}
			p.reports <- r
		}
		close(p.reports)
		p.err = cmd.Wait()
		close(p.done)
	}()
	_ = json.NewEncoder(input).Encode(o) // fails only if the child has died, which its reports show
	return p, nil
}

// release lets the watchdog thaw.
func (p *process) release() { _ = p.input.Close() }

func (p *process) next(ctx context.Context) report {
	select {
	case r, ok := <-p.reports:
		if !ok {
			return problem("the thaw watchdog died")
		}
		return r
	case <-ctx.Done():
		return problem("the guest agent did not answer in time")
	}
}

func (p *process) wait(ctx context.Context) error {
	select {
	case <-p.done:
		return p.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (p *process) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}
