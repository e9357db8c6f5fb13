package coordinator

import (
	"context"
	"fmt"
	"time"

	"github.com/synvault/synvault/internal/dbimage"
	"github.com/synvault/synvault/internal/migrate"
)

// migrate refuses images that are newer than the cluster, and brings older ones
// up to it. A cluster that has no schema yet is to get the folder's.
func (r *restore) migrate(ctx context.Context, schema migrate.Set) error {
	folder := migrate.Folder(r.target.Migrations)
	available, err := folder.List()
	if err != nil {
		return err
	}
	if len(schema) == 0 {
		schema = available
	}
	if len(schema) == 0 {
		return nil
	}
	for id := 1; id <= len(r.partitions); id++ {
		if err := r.migrateImage(ctx, id, schema, available); err != nil {
			return fmt.Errorf("partition %d: %w", id, err)
		}
	}
	return nil
}

func (r *restore) migrateImage(ctx context.Context, id int, schema, available migrate.Set) error {
	path, entry := r.spool.image(id), r.manifest.Partitions[id]
	applied, err := appliedTo(ctx, path)
	if err != nil {
		return err
	}
	claimed := migrate.Union(applied, entry.Migrations, migrate.Set{entry.SchemaVersion}).Without(migrate.Set{""})
	if newer := claimed.Without(schema); len(newer) > 0 {
		return fmt.Errorf("the backup has a newer schema than the cluster, which lacks %s: upgrade the application first", newer)
	}
	missing := schema.Without(applied)
	switch unavailable := missing.Without(available); {
	case len(missing) == 0:
		return nil
	case r.noMigrate, r.target.Migrations == "" && r.target.Profile == "":
		r.warn("partition %d is loaded without the migrations %s", id, missing)
		return nil
	case len(unavailable) > 0:
		return fmt.Errorf("the backup has an older schema and needs %s: put that in the cluster's migrations folder, "+
			"or give --no-migrate (no_migrate=true in the API) if the application migrates as it starts", unavailable)
	}
	r.report.Partitions[id-1].MigrationsApplied = missing
	err = dbimage.With(path, func(image dbimage.DB) error {
		return migrate.Folder(r.target.Migrations).Apply(ctx, image, missing, time.Now())
	})
	if err != nil {
		return err
	}
	return dbimage.Compact(ctx, path)
}
