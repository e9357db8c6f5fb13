package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v7"
	"github.com/prometheus/procfs"

	"github.com/synvault/synvault/internal/loopbacktest"
)

// commands lets synvault read $INPUT as cmd:input, and $COPIES of it as cmd:copies.
const commands = `[commands.input]
backup = ["cat", %q]

[commands.copies]
backup = ["sh", "-c", 'for _ in $(seq "$COPIES"); do cat "$INPUT"; done']
`

// shell runs an entrant's bash scripts in a folder of its own. Every tool is
// set up to keep its repository in ./repo and all else that it has in ./state.
// A server may listen at $ADDRESS.
type shell struct {
	dir, address string
	env          []string
}

func (r *rig) newShell(parent, input string) (shell, error) {
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return shell{}, err
	}
	address, err := loopbacktest.ClaimAddress()
	if err != nil {
		return shell{}, err
	}
	repo, state, config := filepath.Join(dir, "repo"), filepath.Join(dir, "state"), filepath.Join(dir, "synvault.toml")
	env := append(os.Environ(),
		"INPUT="+input, "REPO="+repo, "ADDRESS="+address,
		"SYNVAULT="+r.synvault, "SYNVAULT_STATE="+state, "SYNVAULT_CONFIG="+config,
		"RESTIC_REPOSITORY="+repo, "RESTIC_CACHE_DIR="+state, "RESTIC_PASSWORD=bench",
		"BORG_REPO="+repo, "BORG_BASE_DIR="+state, "BORG_PASSPHRASE=bench",
		"RCLONE_CONFIG="+os.DevNull, "AWS_CA_BUNDLE=", // rclone does not start with one
	)
	return shell{dir, address, append(env, r.env...)}, os.WriteFile(config, fmt.Appendf(nil, commands, input), 0o600)
}

func (s shell) command(ctx context.Context, script string, wrapper ...string) *exec.Cmd {
	argv := append(wrapper, "bash", "-euo", "pipefail", "-c", script)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = s.dir, s.env
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// usage is what a script cost.
type usage struct {
	elapsed time.Duration
	// busy is the time that the machine's cores worked meanwhile, servers included.
	busy time.Duration
	// peak is the resident memory of the script's largest process.
	peak size
}

func (s shell) run(ctx context.Context, script string) (usage, error) {
	before, err := busyTime()
	if err != nil {
		return usage{}, err
	}
	// A child starts with its parent's peak, so a small parent does the counting.
	cmd, start := s.command(ctx, script, "time", "--format=%M", "--output=peak"), time.Now()
	if output, err := cmd.CombinedOutput(); err != nil {
		return usage{}, fmt.Errorf("%s: %w\n%s", script, err, output)
	}
	elapsed := time.Since(start)
	after, err := busyTime()
	if err != nil {
		return usage{}, err
	}
	used := usage{elapsed: elapsed, busy: after - before}
	kibibytes, err := os.ReadFile(filepath.Join(s.dir, "peak"))
	if err == nil {
		err = used.peak.Set(strings.TrimSpace(string(kibibytes)) + "KiB")
	}
	return used, err
}

// busyTime returns how long all cores together have worked since the machine started.
func busyTime() (time.Duration, error) {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return 0, err
	}
	stat, err := proc.Stat()
	cpu := stat.CPUTotal
	return time.Duration((cpu.User + cpu.Nice + cpu.System + cpu.IRQ + cpu.SoftIRQ) * float64(time.Second)), err
}

// serve starts a server and waits until the ready script succeeds.
func (s shell) serve(ctx context.Context, server, ready string) (stop func(), err error) {
	ctx, cancel := context.WithCancel(ctx)
	cmd := s.command(ctx, server)
	stop = func() {
		cancel()
		_ = cmd.Wait() // it was killed
	}
	if err = cmd.Start(); err == nil {
		_, err = backoff.Retry(ctx, func() (usage, error) { return s.run(ctx, ready) }, backoff.WithMaxElapsedTime(time.Minute))
	}
	if err != nil {
		stop()
		return nil, fmt.Errorf("%s: %w", server, err)
	}
	return stop, nil
}

// stored returns the size of the files in ./repo.
func (s shell) stored() (total size, err error) {
	err = filepath.Walk(filepath.Join(s.dir, "repo")+"/", func(_ string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			total += size(info.Size())
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	return total, err
}
