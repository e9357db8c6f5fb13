package migrate_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/dbimage"
	"github.com/synvault/synvault/internal/migrate"
	pt "github.com/synvault/synvault/internal/partition/partitiontest"
)

// migrated applies a folder of scripts to an image, and returns the migrations
// that the image then records.
func migrated(t *testing.T, image string, scripts map[string]string) (applied migrate.Set, err error) {
	folder := migrate.Folder(t.TempDir())
	for name, script := range scripts {
		require.NoError(t, os.WriteFile(filepath.Join(string(folder), name), []byte(script), 0o600))
	}
	names, err := folder.List()
	require.NoError(t, err)
	err = dbimage.With(pt.Image(t, image), func(db dbimage.DB) error {
		if err := folder.Apply(t.Context(), db, names, time.Now()); err != nil {
			return err
		}
		applied, err = migrate.Applied(t.Context(), db)
		return err
	})
	return applied, err
}

func TestApplyRunsScriptsInOrderAndRecordsThem(t *testing.T) {
	for _, image := range []string{"SELECT 1", "CREATE TABLE migration (name TEXT)"} {
		applied, err := migrated(t, image, map[string]string{
			"1_a.up.sql":   "CREATE TABLE a (x); -- a comment",
			"1_a.down.sql": "DROP TABLE a",
			"2_b.up.sql":   "BEGIN; ALTER TABLE a ADD y; COMMIT;",
			"2_c.up.sql":   "",
		})
		require.NoError(t, err)
		assert.Equal(t, migrate.Set{"1_a.up.sql", "2_b.up.sql", "2_c.up.sql"}, applied)
	}
}

func TestAFailedMigrationIsNamed(t *testing.T) {
	for _, script := range []string{"ALTER TABLE absent ADD y", "BEGIN; CREATE TABLE never_committed (x);"} {
		_, err := migrated(t, "SELECT 1", map[string]string{"1_a.up.sql": script})
		assert.ErrorContains(t, err, "1_a.up.sql")
	}
}

func TestAnotherKindOfMigrationTableIsNoSchema(t *testing.T) {
	for _, image := range []string{"CREATE TABLE migration AS SELECT 'swallow' AS bird", "CREATE VIEW migration AS SELECT 'x' AS name"} {
		applied, err := migrated(t, image, nil)
		require.NoError(t, err)
		assert.Empty(t, applied)
	}
}
