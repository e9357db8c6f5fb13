// Package harness runs the real synvault binary for end-to-end tests.
package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Binary returns the program under test: SYNVAULT_BINARY, or else one built from
// this checkout into its bin folder.
func Binary(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("SYNVAULT_BINARY"); path != "" {
		return path
	}
	return PlainBinary(t)
}

// PlainBinary returns the program as it is shipped, for a test that repeats one
// thing hundreds of times and would take minutes under the race detector.
func PlainBinary(t testing.TB) string {
	t.Helper()
	path, err := built()
	require.NoError(t, err)
	return path
}

var built = sync.OnceValues(func() (string, error) {
	if output, err := exec.Command("make", "-C", Checkout(), "build").CombinedOutput(); err != nil {
		return "", fmt.Errorf("build synvault: %w: %s", err, output)
	}
	return filepath.Join(Checkout(), "bin", "synvault"), nil
})

// Checkout returns the root of the source tree.
func Checkout() string {
	dir, _ := os.Getwd() // on failure the look-up below ends at once
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "README.md")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}
