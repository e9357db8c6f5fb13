package console

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/internal/cli"
	"github.com/synvault/synvault/pkg/events"
)

func TestEveryCommandsHelpHasAnExample(t *testing.T) {
	var walk func(*cobra.Command)
	walk = func(cmd *cobra.Command) {
		if !cmd.Hidden && !cmd.HasSubCommands() {
			assert.Contains(t, cmd.Example, cmd.CommandPath())
		}
		for _, member := range cmd.Commands() {
			walk(member)
		}
	}
	walk(new(cli.CLI).Root())
}

func TestDoctorAndCompletion(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.Run("backup", "cmd:notes", "--to", h.Path("usb"))
	assert.Regexp(t, `(?s)staging +ok.*bus +ok.*libvirt on kvm1 +unused.*repository usb +ok`, h.Run("doctor"))

	assert.Contains(t, h.Run("__complete", "job", "run", "no"), "notes\tcmd:notes")
	assert.Contains(t, h.Run("__complete", "restore", ""), h.Points()[0].ID.Short())
	assert.Contains(t, h.Run("__complete", "points", "--repo", ""), "usb\t")
	assert.NotContains(t, h.Run("__complete", "job", "run", "x"), "notes")

	require.NoError(t, os.Rename(h.Path("usb"), h.Path("unplugged")))
	result := h.Try("doctor")
	assert.Equal(t, 1, result.Status)
	assert.Regexp(t, `repository usb +failed`, result.Stdout)
}

// openTerminal returns the two ends of a pseudo-terminal.
func openTerminal(t *testing.T) (screen, terminal *os.File) {
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC|unix.O_NOCTTY, 0)
	require.NoError(t, err)
	require.NoError(t, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	require.NoError(t, unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 100}))
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	require.NoError(t, err)
	screen = os.NewFile(uintptr(fd), "screen")
	t.Cleanup(func() { screen.Close() })
	terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(t, err)
	return screen, terminal
}

func TestATerminalShowsProgressAndCtrlCCancels(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.Source("slow", trickle)
	h.Configure(harness.SmallSegments)
	screen, terminal := openTerminal(t)
	cmd := exec.CommandContext(t.Context(), harness.Binary(t), "backup", "cmd:slow", "--to", h.Path("backups"))
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = h.Dir, h.Environment(), terminal, terminal, terminal
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	require.NoError(t, cmd.Start())
	require.NoError(t, terminal.Close())
	require.NoError(t, screen.SetDeadline(time.Now().Add(harness.Patience)))

	var shown strings.Builder
	for bar := regexp.MustCompile(`run slow .*\d MiB +[\d.]+ .iB/s`); !bar.MatchString(shown.String()); {
		_, err := io.CopyN(&shown, screen, 1)
		require.NoError(t, err, shown.String())
	}
	_, err := screen.WriteString("\x03")
	require.NoError(t, err)
	_, _ = io.Copy(&shown, screen) // a terminal ends with an error
	require.EqualError(t, cmd.Wait(), "exit status 130", shown.String())
	assert.Equal(t, events.Cancelled, h.Runs()[0].State)
	assert.Empty(t, h.Strays(h.Path("backups"), nil))
}
