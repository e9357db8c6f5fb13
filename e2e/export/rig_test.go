//go:build !lab

package export

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/internal/export/sample"
	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/internal/objectstore/directory"
	"github.com/synvault/synvault/pkg/events"
)

// point is a send stream for each dataset.
type point map[string][]byte

const zvol = "tank/web/disk"

func testdata() string { return filepath.Join(harness.Checkout(), "pkg", "sendstream", "testdata") }

func load(t *testing.T, name string) []byte {
	stream, err := os.ReadFile(filepath.Join(testdata(), name+".zfs"))
	require.NoError(t, err)
	return stream
}

func recorded(t *testing.T, name string) []sample.Recording {
	chains, err := sample.Chains(os.DirFS(testdata()))
	require.NoError(t, err)
	require.Contains(t, chains, name)
	return chains[name]
}

func pointsOf(chain []sample.Recording) (points []point) {
	for _, snapshot := range chain {
		points = append(points, point{zvol: snapshot.Stream})
	}
	return points
}

func fill(t *testing.T, store objectstore.Store, encoding events.Encoding, vm *events.VM, points ...point) (manifests []events.Manifest) {
	repository, err := sample.New(t.Context(), store, encoding, vm)
	require.NoError(t, err)
	for _, point := range points {
		streams := map[string]io.Reader{}
		for dataset, stream := range point {
			streams[dataset] = bytes.NewReader(stream)
		}
		manifest, err := repository.Add(t.Context(), streams)
		require.NoError(t, err)
		manifests = append(manifests, manifest)
	}
	return manifests
}

// rig is a server that has adopted a directory repository.
type rig struct {
	*harness.Host
	server     *harness.Server
	repository string
	manifests  []events.Manifest
}

// prepare makes the repository, for a test to tamper with before it is adopted.
func prepare(t *testing.T, encoding events.Encoding, vm *events.VM, points ...point) *rig {
	r := &rig{Host: harness.New(t), repository: t.TempDir()}
	r.manifests = fill(t, directory.New(r.repository), encoding, vm, points...)
	return r
}

func (r *rig) adopt() *rig {
	r.server = r.Serve()
	r.Run("repo", "add", "found", r.repository, "--existing")
	return r
}

func newRig(t *testing.T, points ...point) *rig {
	return prepare(t, events.Encoding{}, nil, points...).adopt()
}

// refused runs an export that must fail and leave no file, and returns what it said.
func refused(h *harness.Host, status int, args ...string) string {
	h.T.Helper()
	folder := h.T.TempDir()
	result := h.Try(append([]string{"export", "--output", filepath.Join(folder, "disk.raw")}, args...)...)
	require.Equal(h.T, status, result.Status, result.Stderr)
	require.Empty(h.T, harness.Files(h.T, folder))
	return result.Stderr
}

const (
	badUsage = 2
	damaged  = 6
)

// allocated returns the space that a file takes.
func allocated(t testing.TB, path string) int64 {
	t.Helper()
	var stat syscall.Stat_t
	require.NoError(t, syscall.Stat(path, &stat))
	return stat.Blocks * 512
}
