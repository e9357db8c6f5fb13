package bundle_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/synvault/synvault/internal/bundle"
	pt "github.com/synvault/synvault/internal/partition/partitiontest"
	"github.com/synvault/synvault/internal/process"
	"github.com/synvault/synvault/pkg/events"
)

type fixture struct {
	manifest       bundle.Manifest
	images, zipped [][]byte
	slots          []bundle.Slot
	tar            []byte
}

func newFixture(t *testing.T) (f fixture) {
	dir := t.TempDir()
	var entries []events.PartitionImage
	for id := 1; id <= 2; id++ {
		image, zipped := pt.Image(t, pt.Rows(id)), filepath.Join(dir, bundle.FileName(id))
		sum, err := bundle.Deflate(t.Context(), image, zipped)
		require.NoError(t, err)
		entries = append(entries, events.PartitionImage{SizeBytes: sum.Bytes, SHA256: sum.SHA256})
		f.images, f.zipped = append(f.images, pt.Read(t, image)), append(f.zipped, pt.Read(t, zipped))
		f.slots = append(f.slots, bundle.Slot{Path: filepath.Join(dir, fmt.Sprint(id)), Limit: 1 << 20})
	}
	f.manifest = bundle.NewManifest(time.Now(), entries)
	var archive bytes.Buffer
	require.NoError(t, f.write(&archive))
	f.tar = archive.Bytes()
	return f
}

func (f fixture) write(w io.Writer) error {
	return bundle.Write(w, f.manifest, func(id int, w io.Writer) error {
		_, err := w.Write(f.zipped[id-1])
		return err
	})
}

// requireUnpacked checks the slots and empties them, so that the next Read must fill them again.
func (f fixture) requireUnpacked(t require.TestingT) {
	for i, slot := range f.slots {
		require.Equal(t, f.images[i], pt.Read(t, slot.Path))
		require.NoError(t, os.Remove(slot.Path))
	}
}

func TestOrdinaryToolsUnpackAndRepackABundle(t *testing.T) {
	f, dir := newFixture(t), t.TempDir()
	run := func(script string) []byte {
		output, err := process.Command{Argv: []string{"sh", "-ec", `cd "$0"; ` + script, dir}, Stdin: bytes.NewReader(f.tar)}.Run(t.Context())
		require.NoError(t, err)
		return output
	}
	assert.Equal(t, "partition-1.db.gz\npartition-2.db.gz\nmanifest.json\n", string(run("tar -xvf -")))
	assert.Equal(t, f.images[1], run("gzip -dc partition-2.db.gz"))

	for _, repack := range []string{"cat", "tar -cf - .", "tar --format=pax -cf - manifest.json ./partition-2.db.gz partition-1.db.gz"} {
		manifest, err := bundle.Read(bytes.NewReader(run(repack)), f.slots)
		require.NoError(t, err, repack)
		assert.Equal(t, f.manifest, manifest)
		f.requireUnpacked(t)
	}
}

func TestCopyChecksWhatItPassesOn(t *testing.T) {
	f := newFixture(t)
	var copied bytes.Buffer
	manifest, err := bundle.Copy(&copied, bytes.NewReader(f.tar))
	require.NoError(t, err)
	assert.Equal(t, f.manifest, manifest)
	assert.Equal(t, f.tar, copied.Bytes())

	f.tar[520]++
	_, err = bundle.Copy(io.Discard, bytes.NewReader(f.tar))
	assert.ErrorContains(t, err, "SHA-256")
}

func TestEveryCutIsRefused(t *testing.T) {
	f := newFixture(t)
	refused := func(t require.TestingT, length int) {
		_, err := bundle.Read(bytes.NewReader(f.tar[:length]), f.slots)
		require.ErrorContains(t, err, "cut short", "after %d bytes", length)
	}
	for length := 0; length < len(f.tar); length += 512 {
		refused(t, length)
	}
	rapid.Check(t, func(t *rapid.T) { refused(t, rapid.IntRange(0, len(f.tar)-1).Draw(t, "length")) })
}

func TestNoFlippedBitReachesAnImage(t *testing.T) {
	f := newFixture(t)
	rapid.Check(t, func(t *rapid.T) {
		flipped := bytes.Clone(f.tar)
		flipped[rapid.IntRange(0, len(flipped)-1).Draw(t, "byte")] ^= 1 << rapid.IntRange(0, 7).Draw(t, "bit")
		// Padding and the manifest's times are under no checksum, and harm nothing.
		if _, err := bundle.Read(bytes.NewReader(flipped), f.slots); err == nil {
			f.requireUnpacked(t)
		}
	})
}

func TestAnImageThatChangedInTheSpoolGetsNoManifest(t *testing.T) {
	f := newFixture(t)
	f.zipped[1][20]++
	var archive bytes.Buffer
	require.ErrorContains(t, f.write(&archive), "SHA-256")
	assert.NotContains(t, archive.String(), "manifest.json")
}
