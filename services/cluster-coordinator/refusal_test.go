package coordinator

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/bundle"
	"github.com/synvault/synvault/internal/config"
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
		images = append(images, read(t, pt.Image(t, script)))
	}
	return pack(t, forge(t, nil, images...)...)
}

const migrations = "CREATE TABLE migration (name TEXT PRIMARY KEY, ran_at INTEGER); INSERT INTO migration VALUES ('1_a.up.sql', 0), ('3_c.up.sql', 0);"

func TestABadBundleLeavesTheClusterUntouched(t *testing.T) {
	t.Parallel()
	image := read(t, pt.Image(t, pt.Rows(60)+migrations))
	good := forge(t, nil, image, image)
	whole := pack(t, good...)
	second := func(image2 []byte) []byte { return pack(t, forge(t, nil, image, image2)...) }
	edited := func(edit func(*bundle.Manifest)) []byte { return pack(t, forge(t, edit, image, image)...) }
	plus := func(e entry) []byte { return pack(t, append(slices.Clone(good), e)...) }
	renamed := func(name string) []byte { return pack(t, good[0], entry{name: name, body: good[1].body}, good[2]) }
	flipped := func(content []byte, at int) []byte {
		content = bytes.Clone(content)
		content[at] ^= 0x40
		return content
	}
	claiming := func(pages uint32) []byte {
		header := bytes.Clone(image)
		binary.BigEndian.PutUint32(header[28:], pages)
		return header
	}
	cases := []struct {
		name    string
		archive []byte
		reason  string
	}{
		{"nothing", nil, "cut short"},
		{"not a tar", image, "not a plain tar"},
		{"cut in an image", whole[:len(whole)/2], "cut short"},
		{"cut in the trailer", whole[:len(whole)-512], "cut short"},
		{"no manifest", pack(t, good[:2]...), "no manifest.json"},
		{"a missing image", pack(t, good[1:]...), "lacks partition-1.db.gz"},
		{"a flipped byte in an image", flipped(whole, 2000), "partition-1.db.gz"},
		{"a flipped byte that gzip does not check", flipped(whole, 512+4), "SHA-256"},
		{"a flipped byte in a header", flipped(whole, 3), "damaged"},
		{"an extra entry", plus(entry{name: "notes.txt"}), "notes.txt"},
		{"a repeated entry", plus(entry{name: "./partition-1.db.gz", body: good[0].body}), "twice"},
		{"a second manifest", plus(good[2]), "twice"},
		{"a second tar", slices.Concat(whole, whole), "goes on after"},
		{"a link", pack(t, entry{name: "partition-1.db.gz", kind: tar.TypeSymlink}), "not a plain file"},
		{"a path that climbs", renamed("../partition-2.db.gz"), "belong there"},
		{"an absolute path", renamed("/partition-2.db.gz"), "belong there"},
		{"a padded number", renamed("partition-02.db.gz"), "belong there"},
		{"no gzip", pack(t, entry{name: "partition-1.db.gz", body: image}), "not gzip"},
		{"no SQLite", second([]byte("DROP TABLE t;")), "not a whole SQLite image"},
		{"an empty image", second(nil), "not a whole SQLite image"},
		{"a short image in valid gzip", second(image[:len(image)-4096]), "not a whole SQLite image"},
		{"a damaged page", second(flipped(image, 4096)), "partition 2: the database is damaged"},
		{"a damaged value", second(flipped(image, bytes.Index(image, []byte("row 000060")))), "partition 2: the database is damaged"},
		{"too few partitions", pack(t, forge(t, nil, image)...), "same number of partitions"},
		{"too many partitions", pack(t, forge(t, nil, image, image, image)...), "same number of partitions"},
		{"an unknown version", edited(func(m *bundle.Manifest) { m.FormatVersion = 2 }), "format version 2"},
		{"an unlisted partition", edited(func(m *bundle.Manifest) { delete(m.Partitions, 2) }), "does not list partition 2"},
		{"a newer schema under an older name", second(read(t, pt.Image(t, migrations+"INSERT INTO migration VALUES ('2_b.up.sql', 0)"))), "newer schema"},
		{"a newer schema in the manifest", edited(func(m *bundle.Manifest) {
			image := m.Partitions[1]
			image.SchemaVersion = "9_z.up.sql"
			m.Partitions[1] = image
		}), "newer schema"},
		{"an image past the limit", second(claiming(257)), "the limit of a restore is 1,048,576"},
		{"gzip that goes on past its image", second(append(bytes.Clone(image), make([]byte, 1<<16)...)), "goes on past"},
	}

	pt.Each(t, func(t *testing.T, start pt.Kind) {
		w := newWorld(t, start, 2, func(c *config.Cluster) { c.MaxImageSize = 1 << 20 })
		w.everywhere(pt.Rows(5) + migrations)
		for _, c := range cases {
			assert.Contains(t, w.refused("force=true", c.archive), c.reason, c.name)
		}
		assert.Contains(t, w.refused("", whole), "--force")
		assert.Contains(t, w.refused("force=false", slices.Concat(whole, make([]byte, 8<<20))), "--force", "a large upload gets its answer")
		for _, query := range []string{"force=true&dryrun=true", "force=true&dry_run", "force=true&dry_run=true&dry_run=false", "force=yes"} {
			w.fails(http.StatusBadRequest, "POST restore?"+query, whole)
		}
		w.fails(http.StatusNotFound, "POST restore?force=true&cluster=other", whole)
		assert.Equal(t, "5 5", w.rows())
		assert.Empty(t, w.hooks())
		assert.Empty(t, w.flag().Attempt, "the flag never went up")

		w.restore("force=true", pack(t, entry{name: "./", kind: tar.TypeDir}, good[2], entry{name: "./" + good[1].name, body: good[1].body}, good[0]))
		assert.Equal(t, "60 60", w.rows())
	})
}

func TestAnImageThatRqliteCannotTakeIsRefusedOnItsHeader(t *testing.T) {
	t.Parallel()
	image := read(t, pt.Image(t, pt.Rows(1)))
	binary.BigEndian.PutUint32(image[28:], 2<<30/4096)
	w := newWorld(t, standIn, 1)
	assert.Contains(t, w.refused("", pack(t, forge(t, nil, image)...)), "the image is too large")
}

func standIn(t testing.TB) pt.Database { return pt.Over(pt.NewStandIn(t), config.ProtocolHTTP) }
