package coordinator

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/synvault/synvault/internal/dbimage"
	"github.com/synvault/synvault/internal/diskspace"
	"github.com/synvault/synvault/internal/partition"
	"github.com/synvault/synvault/pkg/events"
)

// takeSafetyBackup keeps what the cluster holds as a bundle, and returns its
// path. The images are neither compacted nor checked: the cluster is down, and
// a damaged page is better kept than lost.
func (r *restore) takeSafetyBackup(ctx context.Context) (path string, err error) {
	err = r.withSpool(func(s spool) error {
		b := backup{spool: s, at: time.Now(), images: make([]events.PartitionImage, len(r.partitions))}
		warnings := make([][]string, len(r.partitions))
		err := r.partitions.eachOnACore(ctx, func(ctx context.Context, id int, p partition.Partition) error {
			err := b.fetchOne(ctx, id, p)
			switch {
			case errors.Is(err, partition.ErrMissing):
				err = dbimage.CreateEmpty(ctx, s.image(id))
			case errors.Is(err, dbimage.ErrDamaged):
				warnings[id-1] = []string{fmt.Sprintf("partition %d could not be read, so the safety backup has only the others and cannot be restored whole (%s)", id, err)}
				return nil
			}
			if err != nil {
				return err
			}
			warnings[id-1] = r.target.oversize(id, p, s)
			return cmp.Or(b.pack(ctx, id), os.Remove(s.image(id)))
		})
		if err != nil {
			return err
		}
		r.report.Warnings = append(r.report.Warnings, slices.Concat(warnings...)...)
		path, err = r.keep(ctx, b)
		return err
	})
	return path, err
}

func (r *restore) keep(ctx context.Context, b backup) (string, error) {
	manifest := b.manifest()
	manifest.SafetyBackupOf = r.target.name
	if err := diskspace.Require(r.Dir, manifest.Bytes()); err != nil {
		return "", err
	}
	archive, w := io.Pipe()
	defer archive.Close()
	go func() { w.CloseWithError(b.write(w, manifest)) }()
	key := r.keptKey("before-" + b.at.UTC().Format("20060102T150405.000Z") + ".tar")
	_, err := r.kept.Create(ctx, key, archive)
	return filepath.Join(r.Dir, key), err
}

// keepReport saves the report for a client that is no longer there to get it.
func (r *restore) keepReport() string {
	key := r.keptKey("last-report.json")
	report, err := json.MarshalIndent(r.report, "", "  ")
	if err == nil {
		err = r.kept.Replace(r.life, key, report)
	}
	if err != nil {
		r.warn("this report could not be saved: %s", err)
	}
	return filepath.Join(r.Dir, key)
}

func (r *restore) keptKey(file string) string { return "kept/" + r.target.name + "/" + file }
