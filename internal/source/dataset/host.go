// Package dataset backs up and restores ZFS datasets. A [Host] is the source
// and the target of "zfs:DATASET", and its parts serve any other kind of
// source that lives on datasets.
package dataset

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/synvault/synvault/internal/source"
	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/zfs"
)

// The user properties that say whose a snapshot is, and that a tree of
// datasets belongs to a restore which has not finished.
const (
	installationProperty = zfs.PropertyPrefix + "installation"
	jobProperty          = zfs.PropertyPrefix + "backup-job"
	runProperty          = zfs.PropertyPrefix + "backup-run"
	restoreProperty      = zfs.PropertyPrefix + "restore-run"
)

// Host is the datasets of this machine.
type Host struct {
	zfs *zfs.Client
}

var (
	_ source.Source = (*Host)(nil)
	_ source.Target = (*Host)(nil)
)

// New returns the host that client works on.
func New(client *zfs.Client) *Host { return &Host{zfs: client} }

// Inspect implements [source.Source].
func (h *Host) Inspect(ctx context.Context, wanted events.Source) ([]events.Found, error) {
	if wanted.Name != "" {
		tree, _, err := h.tree(ctx, wanted.Name)
		if err != nil {
			return nil, err
		}
		return []events.Found{{Source: wanted, Datasets: namesOf(tree)}}, nil
	}
	all, err := h.zfs.Datasets(ctx)
	if err != nil {
		return nil, err
	}
	var found []events.Found
	for _, dataset := range all {
		if !zfs.Reserved(dataset.Name) {
			wanted.Name = dataset.Name
			found = append(found, events.Found{Source: wanted})
		}
	}
	return found, nil
}

// Capture implements [source.Source] for a dataset and all beneath it.
func (h *Host) Capture(ctx context.Context, run events.RunRequested) (source.Capture, error) {
	tree, warnings, err := h.tree(ctx, run.Job.Source.Name)
	if err == nil {
		err = checkMembers(namesOf(tree))
	}
	if err != nil {
		return source.Capture{}, err
	}
	prepared, err := h.prepare(ctx, run, tree)
	if err != nil {
		return source.Capture{}, err
	}
	capture, err := prepared.Capture(ctx, nil)
	capture.Warnings = slices.Concat(warnings, capture.Warnings)
	return capture, err
}

// tree returns the datasets that a backup of root takes in.
func (h *Host) tree(ctx context.Context, root string) (members []zfs.Dataset, warnings []string, err error) {
	if zfs.Reserved(root) {
		return nil, nil, errReserved(root)
	}
	tree, err := h.zfs.Tree(ctx, root)
	if err != nil {
		return nil, nil, sourceMissing(err)
	}
	for _, dataset := range tree {
		switch {
		case !zfs.Reserved(dataset.Name):
			members = append(members, dataset)
		case dataset.Name == zfs.BackupsOf(root) && !zfs.IsOurBackups(dataset):
			warnings = append(warnings, fmt.Sprintf("%s is not backed up, because its name is reserved for repositories: rename it to have it included", dataset.Name))
		}
	}
	return members, warnings, nil
}

func sourceMissing(err error) error {
	if errors.Is(err, zfs.ErrNotFound) {
		return events.Errorf(events.CodeSourceNotFound, "%w; `zfs list` shows the datasets of this host", err)
	}
	return err
}

func errReserved(name string) error {
	return events.Errorf(events.CodeInvalid, "%s is reserved for synvault's own use: pick another dataset", name)
}

func namesOf(datasets []zfs.Dataset) []string {
	names := make([]string, len(datasets))
	for i, dataset := range datasets {
		names[i] = dataset.Name
	}
	return names
}
