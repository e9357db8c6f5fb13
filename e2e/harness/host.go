package harness

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/app"
)

// Host is one machine's state directory and config file, in a temporary folder
// that is also its commands' working directory.
type Host struct {
	T   testing.TB
	Dir string
	// Env is added to the environment of each command.
	Env []string
	// Program, if set, is run in place of [Binary].
	Program string
}

// New returns a host whose config file holds the given TOML.
func New(t testing.TB, config ...string) *Host {
	t.Helper()
	h := &Host{T: t, Dir: t.TempDir()}
	require.NoError(t, os.WriteFile(h.ConfigFile(), nil, 0o600))
	for _, section := range config {
		h.Configure(section)
	}
	return h
}

// SmallSegments is config under which a few MiB already make several segments.
const SmallSegments = "[staging]\nsegment_size = \"5 MiB\""

// Segment is the size of one under [SmallSegments].
const Segment = 5 << 20

// Path returns that of something in the host's folder.
func (h *Host) Path(name ...string) string { return filepath.Join(append([]string{h.Dir}, name...)...) }

// State returns the state directory.
func (h *Host) State() string { return h.Path("state") }

// BurnDown removes the state directory, as if the machine had been lost.
func (h *Host) BurnDown() {
	h.T.Helper()
	require.NoError(h.T, os.RemoveAll(h.State()))
}

// ConfigFile returns the config file.
func (h *Host) ConfigFile() string { return h.Path("synvault.toml") }

// Configure adds TOML to the end of the config file.
func (h *Host) Configure(toml string) {
	h.T.Helper()
	old, err := os.ReadFile(h.ConfigFile())
	require.NoError(h.T, err)
	require.NoError(h.T, os.WriteFile(h.ConfigFile(), fmt.Appendf(old, "%s\n", toml), 0o600))
}

// Source configures cmd:NAME as a shell script, which runs in the host's folder.
func (h *Host) Source(name, script string) {
	h.T.Helper()
	argv, err := json.Marshal([]string{"sh", "-c", script})
	require.NoError(h.T, err)
	h.Configure(fmt.Sprintf("[commands.%q]\nbackup = %s", name, argv))
}

// Try runs a command to its end.
func (h *Host) Try(args ...string) Result {
	h.T.Helper()
	return h.Start(args...).Wait()
}

// Run runs a command that must succeed, and returns its standard output.
func (h *Host) Run(args ...string) string {
	h.T.Helper()
	return h.Start(args...).Succeed()
}

// Fail runs a command that must fail, and returns its standard error.
func (h *Host) Fail(args ...string) string {
	h.T.Helper()
	result := h.Try(args...)
	require.NotZero(h.T, result.Status, "synvault %q succeeded\n%s", args, result.Stdout)
	return result.Stderr
}

// JSON runs a command that must succeed with --json, and decodes its output.
func (h *Host) JSON[T any](args ...string) (value T) {
	h.T.Helper()
	output := h.Run(append(args, "--json")...)
	require.NoError(h.T, json.Unmarshal([]byte(output), &value), output)
	return value
}

// Points lists restore points, oldest first.
func (h *Host) Points(args ...string) []app.RestorePoint {
	h.T.Helper()
	return h.JSON[[]app.RestorePoint](append([]string{"points"}, args...)...)
}

// Runs lists runs, newest first.
func (h *Host) Runs(args ...string) []app.Task {
	h.T.Helper()
	return h.JSON[[]app.Task](append([]string{"runs"}, args...)...)
}
