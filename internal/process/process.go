// Package process runs other programs so that none outlives its context or
// synvault, and so that a failure carries what the program said.
package process

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// pipeBytes is the most that Linux gives an unprivileged pipe. The default
	// of 64 KiB costs a context switch for every few pages.
	pipeBytes = 1 << 20
	// lingerLimit bounds the wait for children that inherited stderr.
	lingerLimit = 5 * time.Second
)

// Error is a program's failure.
type Error struct {
	Program string
	// Stderr is the end of what the program wrote there.
	Stderr string
	Err    error
}

func (e *Error) Error() string {
	if e.Stderr == "" {
		return fmt.Sprintf("%s: %v", e.Program, e.Err)
	}
	return fmt.Sprintf("%s: %v: %s", e.Program, e.Err, e.Stderr)
}

func (e *Error) Unwrap() error { return e.Err }

// Command is a program to run. No shell is involved.
type Command struct {
	Argv []string
	// Env is added to synvault's own environment.
	Env   []string
	Stdin io.Reader
}

// Run runs the command to its end and returns its output.
func (c Command) Run(ctx context.Context) ([]byte, error) {
	var stdout bytes.Buffer
	wait, err := c.start(ctx, &stdout)
	if err != nil {
		return nil, err
	}
	err = wait()
	return stdout.Bytes(), err
}

// Stream starts the command and returns its output. The reader gives [io.EOF]
// only after exit status 0. Closing it ends the program.
func (c Command) Stream(ctx context.Context) (io.ReadCloser, error) {
	// A blocking pipe: the runtime's poller would add a wake-up to every read.
	var fds [2]int
	if err := unix.Pipe2(fds[:], unix.O_CLOEXEC); err != nil {
		return nil, fmt.Errorf("make a pipe: %w", err)
	}
	_, _ = unix.FcntlInt(uintptr(fds[0]), unix.F_SETPIPE_SZ, pipeBytes) // a small pipe is only slower
	r, w := os.NewFile(uintptr(fds[0]), "stdout"), os.NewFile(uintptr(fds[1]), "stdout")
	defer w.Close()

	ctx, kill := context.WithCancel(ctx)
	wait, err := c.start(ctx, w)
	if err != nil {
		kill()
		return nil, errors.Join(err, r.Close())
	}
	return newOutput(r, wait, kill), nil
}

func (c Command) start(ctx context.Context, stdout io.Writer) (wait func() error, err error) {
	var stderr tail
	cmd := exec.CommandContext(ctx, c.Argv[0], c.Argv[1:]...)
	cmd.Env = append(os.Environ(), c.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, stdout, &stderr
	// A group of its own lets a cancel reach every member of a pipeline.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = lingerLimit
	if err := cmd.Start(); err != nil {
		return nil, &Error{Program: c.Argv[0], Err: err}
	}
	return func() error {
		switch err := cmd.Wait(); {
		case err == nil, errors.Is(err, exec.ErrWaitDelay):
			return nil
		case ctx.Err() != nil:
			return &Error{Program: c.Argv[0], Err: context.Cause(ctx)}
		default:
			return &Error{Program: c.Argv[0], Stderr: stderr.String(), Err: err}
		}
	}, nil
}
