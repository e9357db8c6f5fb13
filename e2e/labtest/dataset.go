package labtest

import (
	"crypto/rand"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/pkg/zfs"
)

// Names returns the datasets of the given types, such as "snapshot" or "all",
// in and beneath root.
func Names(t testing.TB, types, root string) []string {
	t.Helper()
	return Lines(t, "zfs", "list", "-H", "-r", "-t", types, "-o", "name", root)
}

// Contents returns all that is in a pool but for the staging areas' parent.
func Contents(t testing.TB, pool string) []string {
	t.Helper()
	return slices.DeleteFunc(Names(t, "all", pool), func(name string) bool { return name == pool+"/synvirt-restore" })
}

// Property returns the exact value of a dataset's property.
func Property(t testing.TB, dataset, name string) string {
	t.Helper()
	return Run(t, "zfs", "get", "-Hp", "-o", "value", name, dataset)
}

// Device waits for a zvol's device and returns its path.
func Device(t testing.TB, zvol string) string {
	t.Helper()
	path := zfs.DevicePath(zvol)
	harness.Wait(t, path, func() bool {
		device, err := os.Open(path)
		return err == nil && device.Close() == nil
	})
	return path
}

// Scribble durably writes random bytes into a file, which need not exist, or a device.
func Scribble(t testing.TB, path string, offset, length int64) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	require.NoError(t, err)
	_, err = io.CopyN(io.NewOffsetWriter(file, offset), rand.Reader, length)
	require.NoError(t, err)
	require.NoError(t, file.Sync())
	require.NoError(t, file.Close())
}

// Fingerprint describes every zvol and file in and beneath a dataset, whose
// filesystems must be mounted. Trees with equal contents have equal
// fingerprints, whatever their roots are called.
func Fingerprint(t testing.TB, root string) map[string]string {
	t.Helper()
	prints := make(map[string]string)
	for _, line := range Lines(t, "zfs", "list", "-H", "-r", "-o", "name,type,mounted,mountpoint", root) {
		row := strings.Split(line, "\t")
		key := "." + strings.TrimPrefix(row[0], root)
		if row[1] == "volume" {
			prints[key] = harness.Digest(t, Device(t, row[0]))
			continue
		}
		require.Equal(t, "yes", row[2], "%s is not mounted", row[0])
		require.NoError(t, filepath.Walk(row[3], func(path string, info fs.FileInfo, err error) error {
			if err != nil {
				return err
			}
			entry := info.Mode().String()
			if info.Mode().IsRegular() {
				entry += " " + harness.Digest(t, path)
			}
			prints[key+":"+strings.TrimPrefix(path, row[3])] = entry
			return nil
		}))
	}
	return prints
}
