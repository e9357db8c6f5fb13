package dbimage_test

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/dbimage"
	pt "github.com/synvault/synvault/internal/partition/partitiontest"
)

func TestReceiveTakesOnlyAWholeImage(t *testing.T) {
	path := filepath.Join(t.TempDir(), "image")
	for _, pageSize := range []string{"512", "4096", "65536"} {
		image := pt.Read(t, pt.Image(t, "PRAGMA page_size = "+pageSize+";"+pt.Rows(20)))
		size := int64(len(image))
		require.NoError(t, dbimage.Receive(path, bytes.NewReader(image), size))
		assert.Equal(t, image, pt.Read(t, path))

		for _, body := range [][]byte{nil, image[:10], image[:100], image[:size-1], append(image, 0), []byte("<html>")} {
			assert.ErrorIs(t, dbimage.Receive(path, bytes.NewReader(body), size), dbimage.ErrNotWhole, "%d bytes", len(body))
		}
		headerOnly := io.MultiReader(bytes.NewReader(image[:100]), iotest.ErrReader(io.ErrClosedPipe))
		assert.ErrorIs(t, dbimage.Receive(path, headerOnly, size-1), dbimage.ErrTooLarge)
	}
}

func TestCheck(t *testing.T) {
	path := pt.Image(t, pt.Rows(100)+`CREATE TABLE c (n CHECK (n > 0)); CREATE VIRTUAL TABLE f USING fts5(s);
		INSERT INTO f VALUES ('text'); PRAGMA ignore_check_constraints = on; INSERT INTO c VALUES (0)`)
	image := pt.Read(t, path)
	require.NoError(t, dbimage.Check(t.Context(), path, dbimage.Indexes))
	assert.Equal(t, image, pt.Read(t, path), "checking changes nothing")

	require.NoError(t, os.WriteFile(path, bytes.Replace(image, []byte("row 000050"), []byte("row 000o50"), 1), 0o600))
	assert.ErrorIs(t, dbimage.Check(t.Context(), path, dbimage.Indexes), dbimage.ErrDamaged)

	for page := range 6 {
		damaged := bytes.Clone(image)
		clear(damaged[max(100, page*4096) : (page+1)*4096])
		require.NoError(t, os.WriteFile(path, damaged, 0o600))
		assert.ErrorIs(t, dbimage.Check(t.Context(), path, dbimage.Pages), dbimage.ErrDamaged, "page %d", page+1)
	}
}

func TestCompactRewritesOnlyWhatDeletionsHaveLeft(t *testing.T) {
	const table = `CREATE TABLE t (s); WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000)
		INSERT INTO t SELECT printf('row %04d %.100c', i, 'x') FROM n;`
	path := pt.Image(t, table)
	before := pt.Read(t, path)
	require.NoError(t, dbimage.Compact(t.Context(), path))
	assert.Equal(t, before, pt.Read(t, path))

	for _, deleted := range []string{"rowid <= 500", "rowid % 4 = 1"} {
		path := pt.Image(t, table+"DELETE FROM t WHERE "+deleted)
		require.NoError(t, dbimage.Compact(t.Context(), path))
		assert.Less(t, len(pt.Read(t, path)), len(before)*9/10, deleted)
		assert.NotContains(t, string(pt.Read(t, path)), "row 0401", deleted)
		require.NoError(t, dbimage.With(path, func(db dbimage.DB) error {
			last, err := dbimage.Value(t.Context(), db, "SELECT max(rowid) FROM t")
			assert.Equal(t, "1000", last, "rowids stay")
			return err
		}))
	}
}

func TestNamesStayNames(t *testing.T) {
	const name = `it's "odd"; --`
	require.NoError(t, dbimage.With(pt.Image(t, "CREATE TABLE "+dbimage.Quote(name)+" AS SELECT 1 AS a"), func(db dbimage.DB) error {
		census, err := dbimage.Census(t.Context(), db)
		require.NoError(t, err)
		assert.Equal(t, map[string]string{name: "1"}, census)
		columns, err := dbimage.Columns(t.Context(), db, name)
		assert.Equal(t, []string{"a"}, columns)
		return err
	}))
}
