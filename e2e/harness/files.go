package harness

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/pkg/events"
)

// RandomFile writes random bytes to a file in the host's folder and returns them.
func (h *Host) RandomFile(name string, size int) []byte {
	h.T.Helper()
	data := make([]byte, size)
	_, _ = rand.Read(data) // it cannot fail
	require.NoError(h.T, os.WriteFile(h.Path(name), data, 0o600))
	return data
}

// Exists reports whether there is anything at a path.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Digest returns the SHA-256, in hex, of a file or a device.
func Digest(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return fmt.Sprintf("%x", sha256.Sum256(data))
}

// FlipByte inverts the byte in the middle of a file. A second call undoes it.
func FlipByte(t testing.TB, path string) {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	data[len(data)/2] ^= 0xff
	require.NoError(t, os.WriteFile(path, data, 0o600))
}

// Manifest reads a point's manifest from a directory repository.
func Manifest(t testing.TB, repository string, point app.RestorePoint) (manifest events.Manifest) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(repository, point.ManifestPath))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &manifest))
	return manifest
}

// StreamFile returns the path of one of a point's streams in a directory repository.
func StreamFile(t testing.TB, repository string, point app.RestorePoint, stream int) string {
	t.Helper()
	return filepath.Join(repository, filepath.Dir(point.ManifestPath), Manifest(t, repository, point).Streams[stream].File)
}

// Files lists the files beneath a folder that may not exist.
func Files(t testing.TB, root string) (files []string) {
	t.Helper()
	require.NoError(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		if os.IsNotExist(err) {
			return nil
		}
		return err
	}))
	return files
}

// Strays lists what is in staging, and the files and run folders in a directory
// repository that belong to none of the given points.
func (h *Host) Strays(repository string, points []app.RestorePoint) []string {
	h.T.Helper()
	root := filepath.Join(repository, "synvirt", "v1")
	expected := map[string]bool{filepath.Join(root, "repository.json"): true, filepath.Join(root, "options.json"): true}
	for _, point := range points {
		manifest := filepath.Join(repository, point.ManifestPath)
		expected[manifest], expected[filepath.Dir(manifest)] = true, true
		for _, stream := range Manifest(h.T, repository, point).Streams {
			for _, piece := range stream.Pieces {
				expected[filepath.Join(filepath.Dir(manifest), piece.File)] = true
			}
		}
	}
	runFolders, err := filepath.Glob(filepath.Join(root, "*", "*"))
	require.NoError(h.T, err)
	found := slices.Concat(runFolders, Files(h.T, repository), Files(h.T, h.Path("state", "staging")))
	return slices.DeleteFunc(found, func(path string) bool { return expected[path] || filepath.Base(path) == "job.json" })
}
