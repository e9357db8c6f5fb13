package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/synvault/synvault/internal/source"
	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/zfs"
)

// Restore implements [source.Target] for a dataset and all beneath it.
func (h *Host) Restore(ctx context.Context, restore source.Restore) (events.Result, error) {
	layout, err := h.treeLayout(ctx, restore)
	if err != nil {
		return events.Result{}, err
	}
	staged, err := h.Stage(ctx, restore, layout)
	if err != nil {
		return events.Result{}, err
	}
	if restore.Drill {
		return staged.Result(), nil
	}
	if _, err := staged.Place(ctx); err != nil {
		return events.Result{}, err
	}
	if err := staged.Commit(ctx); err != nil {
		return events.Result{}, errors.Join(err, staged.Undo(ctx))
	}
	return staged.Result(), nil
}

// treeLayout gives the point's datasets the places that they had beneath its first.
func (h *Host) treeLayout(ctx context.Context, restore source.Restore) (Layout, error) {
	streams := restore.Plan.Manifest.Streams
	if restore.Destination.Disk != "" {
		return Layout{}, events.Errorf(events.CodeInvalid, "only the point of a VM has disks to pick from: restore the whole dataset")
	}
	if len(streams) == 0 {
		return Layout{}, errManifest("it lists no streams")
	}
	original := streams[0].Dataset
	root, err := h.Root(ctx, restore.Destination, original, path.Base(original), nil)
	if err != nil {
		return Layout{}, err
	}
	layout := Layout{Root: root, Streams: make(map[int]string, len(streams))}
	for i, stream := range streams {
		if !zfs.Within(stream.Dataset, original) {
			return Layout{}, errManifest("%q is not beneath %q", stream.Dataset, original)
		}
		layout.Streams[i] = strings.TrimPrefix(stream.Dataset[len(original):], "/")
	}
	return layout, nil
}

// Root returns the full name of the dataset that a restore makes. The pool
// defaults to that of original, and the name to the first <base>-restored-<n>
// that is free and not taken; taken may be nil.
func (h *Host) Root(ctx context.Context, to events.Destination, original, base string, taken func(name string) bool) (string, error) {
	parent := cmp.Or(to.Parent, to.Pool, zfs.Pool(original))
	switch {
	case to.Pool != "" && to.Pool != zfs.Pool(to.Pool):
		return "", events.Errorf(events.CodeInvalid, "%q is not a pool: use --parent to restore beneath a dataset", to.Pool)
	case to.Pool != "" && to.Pool != zfs.Pool(parent):
		return "", events.Errorf(events.CodeInvalid, "the parent %s is not in pool %s: give only one of the two", parent, to.Pool)
	case strings.Contains(to.Name, "/"):
		return "", events.Errorf(events.CodeInvalid, "the name %q has a slash: use --parent to restore beneath a dataset", to.Name)
	case to.Name != "":
		return parent + "/" + to.Name, zfs.CheckName(parent + "/" + to.Name)
	}
	tree, err := h.zfs.Tree(ctx, parent)
	if err != nil {
		return "", parentMissing(err)
	}
	existing := namesOf(tree)
	for n := 1; ; n++ {
		name := fmt.Sprintf("%s-restored-%d", base, n)
		if root := parent + "/" + name; !slices.Contains(existing, root) && (taken == nil || !taken(name)) {
			return root, zfs.CheckName(root)
		}
	}
}

// Discard implements [source.Target]. It reports a tree that a crash left
// placed but never destroys one, since somebody may be using it by now.
func (h *Host) Discard(ctx context.Context, request events.RestoreRequested) (warnings []string, err error) {
	datasets, err := h.zfs.Datasets(ctx)
	if err != nil {
		return nil, err
	}
	areas := slices.DeleteFunc(stagingAreas(datasets), func(area Leftover) bool { return area.Run != request.ID })
	if len(areas) == 0 {
		return nil, nil
	}
	outside := slices.DeleteFunc(namesOf(datasets), func(name string) bool { return zfs.Reserved(name) || zfs.Pool(name) != zfs.Pool(areas[0].Name) })
	marks, err := h.zfs.Get(ctx, outside, restoreProperty)
	if err != nil {
		return nil, err
	}
	for _, name := range outside {
		if marks[name].Local(restoreProperty) == string(request.ID) {
			warnings = append(warnings, fmt.Sprintf(
				"the restore stopped after it had placed %s, whose data is whole but may not be mounted: keep it, or remove it with `zfs destroy -r`", name))
		}
	}
	left, err := h.remove(ctx, areas, nil)
	return append(warnings, left...), err
}

func parentMissing(err error) error {
	if errors.Is(err, zfs.ErrNotFound) {
		return events.Errorf(events.CodeInvalid, "cannot restore into %w; pick one of this host's with --pool or --parent", err)
	}
	return err
}

func errManifest(format string, args ...any) error {
	return events.Errorf(events.CodeDamaged, "the point's manifest cannot be restored: %s", fmt.Sprintf(format, args...))
}
