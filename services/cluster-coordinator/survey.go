package coordinator

import (
	"context"
	"errors"
	"slices"

	"github.com/synvault/synvault/internal/dbimage"
	"github.com/synvault/synvault/internal/migrate"
	"github.com/synvault/synvault/internal/partition"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// survey is what the live cluster holds.
type survey struct {
	// occupied is the first partition that holds data, or 0.
	occupied int
	schema   migrate.Set
}

// survey takes a damaged partition to hold data. It is no reason to stop: it
// may well be the reason for the restore.
func (r *restore) survey(ctx context.Context) (survey, error) {
	holds, schemas := make([]bool, len(r.partitions)), make([]migrate.Set, len(r.partitions))
	err := r.partitions.each(ctx, func(ctx context.Context, id int, p partition.Partition) (err error) {
		if schemas[id-1], err = migrate.Applied(ctx, p); err == nil {
			holds[id-1], err = r.target.profile.HoldsData(ctx, p)
		}
		if errors.Is(err, dbimage.ErrDamaged) {
			holds[id-1], err = true, nil
		}
		return err
	})
	return survey{occupied: slices.Index(holds, true) + 1, schema: migrate.Union(schemas...)}, err
}

// permit refuses to overwrite data without force, unless the data is what an
// earlier try at this same restore loaded.
func (r *restore) permit(found survey, flag state.ClusterFlag) error {
	if found.occupied == 0 || r.force || flag.PartlyLoaded == r.manifest.Fingerprint() {
		return nil
	}
	return events.Errorf(events.CodeRestoreRefused,
		"partition %d holds data, which a restore overwrites only with --force (force=true in the API)", found.occupied)
}
