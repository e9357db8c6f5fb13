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
	path, err := binary()
	require.NoError(t, err)
	return path
}

var binary = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("SYNVAULT_BINARY"); path != "" {
		return path, nil
	}
	path := filepath.Join(Checkout(), "bin", "synvault")
	if output, err := exec.Command("go", "build", "-o", path, filepath.Join(Checkout(), "cmd", "synvault")).CombinedOutput(); err != nil {
		return "", fmt.Errorf("build synvault: %w: %s", err, output)
	}
	return path, nil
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
