// Package labtest helps the tests that e2e/lab/test runs on real OpenZFS.
package labtest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/internal/process"
)

// Require ends a test that is not in the lab's guest, before it can do harm.
func Require(t testing.TB) {
	t.Helper()
	require.FileExists(t, "/lab-init", "this test changes the machine's pools, disks or mounts, so it runs only through e2e/lab/test")
}

// Try runs a program and returns its output, without the last line break.
func Try(argv ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), harness.Patience)
	defer cancel()
	output, err := process.Command{Argv: argv}.Run(ctx)
	return strings.TrimSuffix(string(output), "\n"), err
}

// Run is [Try] for a program that must succeed.
func Run(t testing.TB, argv ...string) string {
	t.Helper()
	output, err := Try(argv...)
	require.NoError(t, err, "%q", argv)
	return output
}

// Retry runs a program until it succeeds. what says what is being waited for.
func Retry(t testing.TB, what string, argv ...string) {
	t.Helper()
	harness.Wait(t, what, func() bool {
		_, err := Try(argv...)
		return err == nil
	})
}

// Sh runs a bash script in which every command must succeed. The args are $1 and on.
func Sh(t testing.TB, script string, args ...string) string {
	t.Helper()
	return Run(t, append([]string{"bash", "-euo", "pipefail", "-c", script, "bash"}, args...)...)
}

// Lines is [Run] with the output cut into lines.
func Lines(t testing.TB, argv ...string) []string {
	t.Helper()
	return strings.FieldsFunc(Run(t, argv...), func(r rune) bool { return r == '\n' })
}

var pools atomic.Int32

// Pool makes a pool of 1 GiB for the length of the test, mounted at /<name>.
// The options are those of zpool create.
func Pool(t testing.TB, options ...string) string {
	t.Helper()
	Require(t)
	name := fmt.Sprintf("p%dx%d", os.Getpid(), pools.Add(1))
	disk := Disk(name)
	require.NoError(t, os.WriteFile(disk, nil, 0o600))
	require.NoError(t, os.Truncate(disk, 1<<30))
	Run(t, append(append([]string{"zpool", "create", "-o", "cachefile=none"}, options...), name, disk)...)
	t.Cleanup(func() {
		// udev may still have a new zvol open.
		harness.Wait(t, "pool "+name+" to be destroyed", func() bool {
			_, err := Try("zpool", "destroy", "-f", name)
			return err == nil || strings.Contains(err.Error(), "no such pool")
		})
		assert.NoError(t, os.Remove(disk))
	})
	return name
}

// Disk returns the file that holds a pool, for zpool import -d.
func Disk(pool string) string { return filepath.Join("/dev/shm", pool) }
