// Package migrate brings an older image up to a cluster's schema. A schema is
// the set of names in a database's migration table: names do not come in the
// order in which they were applied, so the newest alone says too little.
package migrate

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/synvault/synvault/internal/dbimage"
)

const suffix = ".up.sql"

// Set is the sorted names of some migrations.
type Set []string

// Union returns the names that are in any of the sets.
func Union(sets ...Set) Set {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(sets...))))
}

// Without returns the names that other lacks.
func (s Set) Without(other Set) Set {
	return slices.DeleteFunc(slices.Clone(s), func(name string) bool { return slices.Contains(other, name) })
}

// Newest returns the last name, or "" if there is none.
func (s Set) Newest() string {
	if len(s) == 0 {
		return ""
	}
	return s[len(s)-1]
}

func (s Set) String() string {
	const shown = 5
	if len(s) > shown {
		return fmt.Sprintf("%s and %d more", s[:shown], len(s)-shown)
	}
	return strings.Join(s, ", ")
}

// Applied returns the migrations that a database has recorded.
func Applied(ctx context.Context, db dbimage.Querier) (Set, error) {
	columns, err := dbimage.Columns(ctx, db, "migration")
	if err != nil || !slices.Contains(columns, "name") {
		return nil, err
	}
	names, err := db.Column(ctx, "SELECT CAST(name AS TEXT) FROM migration WHERE name IS NOT NULL")
	return Union(names), err
}

// Folder is a directory of *.up.sql files. The zero Folder has none.
type Folder string

// List returns the folder's migrations.
func (f Folder) List() (Set, error) {
	if f == "" {
		return nil, nil
	}
	entries, err := os.ReadDir(string(f))
	if err != nil {
		return nil, fmt.Errorf("read the migrations: %w", err)
	}
	var names Set
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), suffix) {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}

// Apply runs migrations that [Folder.List] named on an image, in order, and
// records them there. After an error the image is of no use.
func (f Folder) Apply(ctx context.Context, image dbimage.DB, names Set, now time.Time) error {
	for _, name := range names {
		script, err := os.ReadFile(filepath.Join(string(f), name))
		if err != nil {
			return err
		}
		if _, err := image.ExecContext(ctx, string(script)); err != nil {
			return fmt.Errorf("migration %s: %w", name, err)
		}
		if err := record(ctx, image, name, now); err != nil {
			return fmt.Errorf("record migration %s: %w", name, err)
		}
	}
	return nil
}

func record(ctx context.Context, image dbimage.DB, name string, now time.Time) error {
	// BEGIN fails if the script left a transaction open, which would be lost.
	_, err := image.ExecContext(ctx, `BEGIN; CREATE TABLE IF NOT EXISTS migration (name TEXT PRIMARY KEY, ran_at INTEGER NOT NULL); COMMIT`)
	if err != nil {
		return err
	}
	columns, err := dbimage.Columns(ctx, image, "migration")
	if err != nil {
		return err
	}
	insert := "INSERT INTO migration (name) SELECT ?1"
	if slices.Contains(columns, "ran_at") {
		insert = "INSERT INTO migration (name, ran_at) SELECT ?1, ?2"
	}
	_, err = image.ExecContext(ctx, insert+" WHERE ?1 NOT IN (SELECT name FROM migration)", name, now.UnixMilli())
	return err
}
