package dataset

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/zfs"
)

// Prepared is a backup that has been planned and checked up to its snapshot.
type Prepared struct {
	host     *Host
	run      events.RunRequested
	snapshot events.Snapshot
	warnings []string
	// settings waits for the datasets' properties, which the snapshot need not.
	settings func() (map[string]map[string]string, error)
}

// survey is what a backup must know about its datasets beforehand.
type survey struct {
	datasets []zfs.Dataset
	features zfs.Features
	version  string
	// anchors are the job's snapshots and bookmarks.
	anchors []Leftover
}

// Prepare does all that can be done before the snapshot of exactly these
// datasets, and changes nothing.
func (h *Host) Prepare(ctx context.Context, run events.RunRequested, names []string) (*Prepared, error) {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if err := checkMembers(names); err != nil {
		return nil, err
	}
	datasets, err := h.zfs.Lookup(ctx, names...)
	if err != nil {
		return nil, sourceMissing(err)
	}
	return h.prepare(ctx, run, datasets)
}

func (h *Host) prepare(ctx context.Context, run events.RunRequested, datasets []zfs.Dataset) (*Prepared, error) {
	names := namesOf(datasets)
	settings := sync.OnceValues(func() (map[string]map[string]string, error) { return h.zfs.Settings(ctx, names) })
	go settings() //nolint:errcheck // measure gets the error
	found, err := h.survey(ctx, run, datasets)
	if err != nil {
		return nil, err
	}
	warnings, err := h.checkRepositories(ctx, run.RepositoryPaths, names)
	if err != nil {
		return nil, err
	}
	if err := checkReservations(found.datasets, found.anchors); err != nil {
		return nil, err
	}
	snapshot := events.Snapshot{Name: zfs.Prefix + run.ID.Short(), ZFSVersion: found.version, Streams: found.streams()}
	if run.Base != nil {
		warnings = append(warnings, chooseBases(snapshot.Streams, *run.Base, found.anchors)...)
	}
	return &Prepared{host: h, run: run, snapshot: snapshot, warnings: warnings, settings: settings}, nil
}

func checkMembers(datasets []string) error {
	if len(datasets) == 0 {
		return events.Errorf(events.CodeInvalid, "there is no dataset to back up")
	}
	for _, name := range datasets {
		if err := zfs.CheckName(name); err != nil {
			return err
		}
		if zfs.Reserved(name) {
			return errReserved(name)
		}
		if zfs.Pool(name) != zfs.Pool(datasets[0]) {
			return events.Errorf(events.CodeSnapshotFailed,
				"%s and %s are in different pools, and ZFS cannot snapshot two pools at one instant: move one, or leave it out", datasets[0], name)
		}
	}
	return nil
}

func (h *Host) survey(ctx context.Context, run events.RunRequested, datasets []zfs.Dataset) (survey, error) {
	found := survey{datasets: datasets}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		found.version, err = zfs.Version()
		return err
	})
	group.Go(func() (err error) {
		found.features, err = h.zfs.Features(ctx, zfs.Pool(datasets[0].Name))
		return err
	})
	group.Go(func() error {
		all, err := h.inventory(ctx)
		found.anchors = all.of(run.Installation, run.Job.ID)
		return err
	})
	err := group.Wait()
	return found, err
}

// streams describes a full stream of each dataset.
func (s survey) streams() []events.Stream {
	streams := make([]events.Stream, len(s.datasets))
	for i, dataset := range s.datasets {
		streams[i] = events.Stream{
			Dataset:        dataset.Name,
			Role:           events.RoleFilesystem,
			Label:          path.Base(dataset.Name) + ".zfs",
			SendFlags:      string(zfs.Compressed),
			PoolFeatures:   neededFeatures(dataset, s.features),
			EncryptionRoot: dataset.EncryptionRoot,
			KeyFormat:      dataset.KeyFormat,
		}
		if dataset.Type == zfs.Volume {
			streams[i].Role = events.RoleZvol
		}
		if dataset.Encrypted {
			streams[i].SendFlags = string(zfs.Raw)
		}
	}
	first := &streams[0]
	outside := func(dataset zfs.Dataset) bool { return !zfs.Within(dataset.Name, first.Dataset) }
	if first.Role == events.RoleFilesystem && !slices.ContainsFunc(s.datasets, outside) {
		first.Role, first.Label = events.RoleParent, "parent.zfs"
	}
	return streams
}

// checkRepositories refuses a backup that would take in its own repository,
// and so grow with every run.
func (h *Host) checkRepositories(ctx context.Context, paths, datasets []string) (warnings []string, err error) {
	for _, repository := range paths {
		holder, err := h.zfs.Holding(ctx, repository)
		switch {
		case errors.Is(err, zfs.ErrNotFound):
		case err != nil:
			warnings = append(warnings, fmt.Sprintf("cannot tell which pool holds the repository at %s: %v", repository, err))
		case slices.Contains(datasets, holder.Name):
			return nil, events.Errorf(events.CodeInvalid,
				"the repository at %s lies in %s, which this job backs up: use a repository outside the source", repository, holder.Name)
		case zfs.Pool(holder.Name) == zfs.Pool(datasets[0]):
			warnings = append(warnings, fmt.Sprintf("the repository at %s is in pool %s, as the source is: losing the pool loses both", repository, zfs.Pool(holder.Name)))
		}
	}
	return warnings, nil
}
