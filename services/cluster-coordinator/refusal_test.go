package coordinator

import (
	"archive/tar"
	"bytes"
	"encoding/binary"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/synvault/synvault/internal/bundle"
	"github.com/synvault/synvault/internal/config"
	pt "github.com/synvault/synvault/internal/partition/partitiontest"
)

func TestABadBundleLeavesTheClusterUntouched(t *testing.T) {
	t.Parallel()
	image := pt.Read(t, pt.Image(t, pt.Rows(60)+migrations))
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
		{"a newer schema under an older name", second(pt.Read(t, pt.Image(t, migrations+"INSERT INTO migration VALUES ('2_b.up.sql', 0)"))), "newer schema"},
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
	image := pt.Read(t, pt.Image(t, pt.Rows(1)))
	binary.BigEndian.PutUint32(image[28:], 2<<30/4096)
	w := newWorld(t, standIn, 1)
	assert.Contains(t, w.refused("", pack(t, forge(t, nil, image)...)), "the image is too large")
}
