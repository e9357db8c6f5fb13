//go:build !lab

package export

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/internal/export/sample"
	"github.com/synvault/synvault/internal/export/streamtest"
	"github.com/synvault/synvault/internal/repository"
	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/sendstream"
)

func (r *rig) streamFile(i int) (name, path string) {
	point := r.manifests[i]
	name = repository.FilePath(point.JobID, point.RunID, point.Streams[0].File)
	return name, filepath.Join(r.repository, name)
}

// sound says of each point whether the catalog expects it to restore.
func (r *rig) sound() (sound []bool) {
	for _, point := range r.Points() {
		sound = append(sound, point.Problem == "")
	}
	return sound
}

func TestRotInTheRepositoryIsNamedAndGivesNoImage(t *testing.T) {
	t.Parallel()
	chain := recorded(t, "off-4K")
	r := newRig(t, pointsOf(chain)...)
	name, path := r.streamFile(1)
	harness.FlipByte(t, path)

	assert.Contains(t, refused(r.Host, damaged, sample.Job), name)
	assert.Equal(t, []bool{true, false, false}, r.sound())
	piped := r.Try("export", sample.Job, "--output", "-")
	assert.Equal(t, damaged, piped.Status)
	assert.Contains(t, piped.Stderr, name)
	assert.Empty(t, piped.Stdout)
	assert.Contains(t, r.Fail("verify"), name+" is damaged: its SHA-256")
	assert.Equal(t, chain[0].SHA256, harness.Digest(t, export(r.Host, string(r.manifests[0].RunID))))
}

func TestRotIsPassedOverForAnotherCopy(t *testing.T) {
	t.Parallel()
	const size = 24 << 20 // the client meets the damage long before the server
	block := bytes.Repeat([]byte("data"), 1<<18)
	r := newRig(t, point{zvol: streamtest.Build(streamtest.Options{GUID: 1}, func(w *streamtest.Writer) {
		for offset := int64(0); offset < size; offset += int64(len(block)) {
			w.Write(offset, block)
		}
		w.Resize(size)
	})})
	second := t.TempDir()
	require.NoError(t, os.CopyFS(second, os.DirFS(r.repository)))
	require.NoError(t, os.WriteFile(filepath.Join(second, "synvirt/v1/repository.json"), []byte(`{"version": 1, "id": "second"}`), 0o600))
	r.Run("repo", "add", "second", second, "--existing")
	_, path := r.streamFile(0)
	harness.FlipByte(t, path)

	result := r.Try("export", sample.Job, "--output", "disk.raw")
	require.Zero(t, result.Status, result.Stderr)
	assert.Contains(t, result.Stderr, "trying the copy in second")
	assert.Equal(t, sum(bytes.Repeat(block, size/len(block))), harness.Digest(t, r.Path("disk.raw")))
}

// These streams have the SHA-256 that their manifests give.
func TestAStreamThatWasStoredBrokenFailsVerifyAndExport(t *testing.T) {
	t.Parallel()
	chain := recorded(t, "lz4-16K")
	whole := chain[1].Stream
	flipped := slices.Clone(whole)
	flipped[len(flipped)/2] ^= 1
	for name, test := range map[string]struct {
		stream   []byte
		encoding events.Encoding
		problem  string
	}{
		"no END":     {stream: whole[:len(whole)-sendstream.RecordBytes], problem: "before its END record"},
		"flipped":    {stream: flipped, problem: "checksum"},
		"compressed": {stream: flipped, encoding: events.Encoding{Compressed: true}, problem: "checksum"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := prepare(t, test.encoding, nil, point{zvol: chain[0].Stream}, point{zvol: test.stream}, point{zvol: chain[2].Stream}).adopt()
			refused(r.Host, damaged, sample.Job)
			assert.Equal(t, damaged, r.Try("export", sample.Job, "--output", "-").Status)

			file, _ := r.streamFile(1)
			said := r.Fail("verify")
			assert.Contains(t, said, file)
			assert.Contains(t, said, test.problem)
			assert.Equal(t, []bool{true, false, false}, r.sound())
		})
	}
}

func TestAnIncrementalOfAnotherBaseFailsVerifyAndExport(t *testing.T) {
	t.Parallel()
	chain := recorded(t, "lz4-16K")
	for name, forge := range map[string]bool{"as its manifest says": false, "though its manifest denies it": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := prepare(t, events.Encoding{}, nil, point{zvol: chain[0].Stream}, point{zvol: chain[2].Stream})
			if child := r.manifests[1]; forge {
				child.Streams[0].FromGUID = r.manifests[0].Streams[0].GUID
				text, err := json.Marshal(child)
				require.NoError(t, err)
				require.NoError(t, os.WriteFile(filepath.Join(r.repository, repository.ManifestPath(child.JobID, child.RunID)), text, 0o600))
			}
			assert.Contains(t, r.adopt().Fail("verify"), "has the base GUID")
			assert.Equal(t, []bool{true, false}, r.sound())
			refused(r.Host, damaged, sample.Job)
		})
	}
}

func TestAStreamFromALaterZFSIsNotDamage(t *testing.T) {
	t.Parallel()
	r := newRig(t, point{
		"tank/web/feature": streamtest.Build(streamtest.Options{GUID: 1, Features: 1 << 40}, func(*streamtest.Writer) {}),
		"tank/web/record":  streamtest.Build(streamtest.Options{GUID: 2}, func(w *streamtest.Writer) { w.Record(w.Fields(99, nil), nil) }),
	})
	result := r.Try("verify")
	assert.Zero(t, result.Status)
	assert.Contains(t, result.Stderr, "only the SHA-256 was checked")
	for _, disk := range []string{"feature", "record"} {
		assert.Contains(t, result.Stderr, disk+".zfs")
		assert.Contains(t, refused(r.Host, badUsage, sample.Job, "--disk", disk), "use `synvault restore`")
	}
	assert.Equal(t, []bool{true}, r.sound())
}
