package coordinator

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/synvault/synvault/internal/bundle"
	"github.com/synvault/synvault/internal/dbimage"
	"github.com/synvault/synvault/internal/migrate"
	"github.com/synvault/synvault/internal/partition"
	"github.com/synvault/synvault/internal/stall"
	"github.com/synvault/synvault/pkg/events"
)

// backup is a cluster's gzipped images, lying in a spool.
type backup struct {
	cluster  string
	spool    spool
	at       time.Time
	images   []events.PartitionImage
	warnings []string
}

// withBackup takes a backup that lasts until use returns.
func (c *Coordinator) withBackup(ctx context.Context, name string, use func(backup) error) error {
	return c.withSpool(func(s spool) error {
		b, err := c.backUp(ctx, name, s)
		if err != nil {
			return err
		}
		for _, warning := range b.warnings {
			c.Logger.Warn(warning, "cluster", b.cluster)
		}
		return use(b)
	})
}

func (c *Coordinator) backUp(ctx context.Context, name string, s spool) (backup, error) {
	defer stall.Pause(ctx)() // every connection has a deadline of its own
	cluster, err := c.cluster(name)
	if err != nil {
		return backup{}, err
	}
	all, err := cluster.open()
	if err != nil {
		return backup{}, err
	}
	defer all.close()
	b := backup{cluster: cluster.name, spool: s, images: make([]events.PartitionImage, len(all))}
	if err := c.outsideRestore(ctx, cluster, func() error { return b.fetch(ctx, all) }); err != nil {
		return backup{}, err
	}

	warnings := make([][]string, len(all))
	err = all.eachOnACore(ctx, func(ctx context.Context, id int, p partition.Partition) error {
		if err := dbimage.Compact(ctx, s.image(id)); err != nil {
			return err
		}
		warnings[id-1] = cluster.oversize(id, p, s)
		return b.checkAndPack(ctx, id)
	})
	if err != nil {
		return backup{}, events.AsError(err, events.CodeSnapshotFailed)
	}
	b.warnings = slices.Concat(warnings...)
	return b, nil
}

// outsideRestore fails if a restore overlaps work, which might then have seen
// some partitions old and some new.
func (c *Coordinator) outsideRestore(ctx context.Context, cluster *cluster, work func() error) error {
	before, err := c.flag(ctx, cluster)
	if err != nil {
		return err
	}
	if !before.Restoring {
		if err := work(); err != nil {
			return err
		}
		if after, err := c.flag(ctx, cluster); err != nil || after.Attempt == before.Attempt {
			return err
		}
	}
	return events.Errorf(events.CodeInUse, "cluster %s is being restored, and can be backed up once that is finished", cluster.name)
}

// fetch starts all partitions at the same moment, and only if all can start.
func (b *backup) fetch(ctx context.Context, all partitions) error {
	if err := all.ready(ctx); err != nil {
		return events.AsError(err, events.CodeUnavailable)
	}
	b.at = time.Now()
	if err := all.each(ctx, b.fetchOne); err != nil {
		return events.AsError(err, events.CodeSnapshotFailed)
	}
	return nil
}

func (b *backup) fetchOne(ctx context.Context, id int, p partition.Partition) error {
	at, err := p.Fetch(ctx, b.spool.image(id))
	b.images[id-1].SnapshotAtMillis = at.UnixMilli()
	return err
}

// checkAndPack reads an image twice at once, and leaves only its gzipped form.
func (b *backup) checkAndPack(ctx context.Context, id int) error {
	path, entry := b.spool.image(id), &b.images[id-1]
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return b.pack(ctx, id) })
	group.Go(func() error {
		if err := dbimage.Check(ctx, path, dbimage.Pages); err != nil {
			return err
		}
		applied, err := appliedTo(ctx, path)
		entry.SchemaVersion, entry.Migrations = applied.Newest(), applied
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	return os.Remove(path)
}

func (b *backup) pack(ctx context.Context, id int) error {
	sum, err := bundle.Deflate(ctx, b.spool.image(id), b.spool.zipped(id))
	b.images[id-1].SizeBytes, b.images[id-1].SHA256 = sum.Bytes, sum.SHA256
	return err
}

func appliedTo(ctx context.Context, image string) (applied migrate.Set, err error) {
	err = dbimage.With(image, func(db dbimage.DB) error {
		applied, err = migrate.Applied(ctx, db)
		return err
	})
	return applied, err
}

// oversize warns of an image that a restore would refuse. It is kept all the
// same, since it can be loaded by other means.
func (c *cluster) oversize(id int, p partition.Partition, s spool) []string {
	if err := dbimage.Within(s.image(id), c.limit(p)); err != nil {
		return []string{fmt.Sprintf("partition %d is saved, but %s; docs/clusters.md says what to do", id, err)}
	}
	return nil
}

func (b backup) manifest() bundle.Manifest { return bundle.NewManifest(b.at, b.images) }

// write writes the backup as a bundle.
func (b backup) write(w io.Writer, manifest bundle.Manifest) error {
	return bundle.Write(w, manifest, func(id int, w io.Writer) error {
		file, err := os.Open(b.spool.zipped(id))
		if err != nil {
			return err
		}
		defer file.Close()
		// The wrapper hides the file's WriteTo, which would use a small buffer.
		_, err = io.CopyBuffer(w, struct{ io.Reader }{file}, make([]byte, chunkBytes))
		return err
	})
}
