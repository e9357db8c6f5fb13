package coordinator

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/bundle"
	pt "github.com/synvault/synvault/internal/partition/partitiontest"
	"github.com/synvault/synvault/pkg/events"
)

type entry struct {
	name string
	body []byte
	kind byte
}

func pack(t *testing.T, entries ...entry) []byte {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, e := range entries {
		require.NoError(t, w.WriteHeader(&tar.Header{Name: e.name, Size: int64(len(e.body)), Typeflag: e.kind}))
		_, err := w.Write(e.body)
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return archive.Bytes()
}

func unpack(t *testing.T, archive []byte) (entries []entry) {
	r := tar.NewReader(bytes.NewReader(archive))
	for header, err := r.Next(); err != io.EOF; header, err = r.Next() {
		require.NoError(t, err)
		body, err := io.ReadAll(r)
		require.NoError(t, err)
		entries = append(entries, entry{name: header.Name, body: body})
	}
	return entries
}

// forge returns the entries of a bundle whose manifest is true to its images,
// whatever they are.
func forge(t *testing.T, edit func(*bundle.Manifest), images ...[]byte) (entries []entry) {
	var described []events.PartitionImage
	for i, image := range images {
		var zipped bytes.Buffer
		w, err := gzip.NewWriterLevel(&zipped, gzip.HuffmanOnly)
		require.NoError(t, err)
		_, err = w.Write(image)
		require.NoError(t, err)
		require.NoError(t, w.Close())
		entries = append(entries, entry{name: bundle.FileName(i + 1), body: zipped.Bytes()})
		described = append(described, events.PartitionImage{SizeBytes: int64(zipped.Len()), SHA256: fmt.Sprintf("%x", sha256.Sum256(zipped.Bytes()))})
	}
	manifest := bundle.NewManifest(time.Now(), described)
	if edit != nil {
		edit(&manifest)
	}
	body, err := json.Marshal(manifest)
	require.NoError(t, err)
	return append(entries, entry{name: "manifest.json", body: body})
}

func bundleOf(t *testing.T, scripts ...string) []byte {
	var images [][]byte
	for _, script := range scripts {
		images = append(images, pt.Read(t, pt.Image(t, script)))
	}
	return pack(t, forge(t, nil, images...)...)
}

const migrations = "CREATE TABLE migration (name TEXT PRIMARY KEY, ran_at INTEGER); INSERT INTO migration VALUES ('1_a.up.sql', 0), ('3_c.up.sql', 0);"
