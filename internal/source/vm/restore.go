package vm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/synvault/synvault/internal/source"
	"github.com/synvault/synvault/internal/source/dataset"
	"github.com/synvault/synvault/internal/source/vm/hypervisor"
	"github.com/synvault/synvault/pkg/events"
)

// Restore implements [source.Target].
func (h *Host) Restore(ctx context.Context, restore source.Restore) (events.Result, error) {
	point, err := readContents(restore.Plan)
	if err != nil {
		return events.Result{}, err
	}
	if restore.Destination.Disk != "" {
		return h.restoreDisk(ctx, restore, point)
	}
	return h.restoreVM(ctx, restore, point)
}

func (h *Host) restoreVM(ctx context.Context, restore source.Restore, point contents) (events.Result, error) {
	var names []string
	if !restore.Drill { // a drill defines nothing, so it needs no libvirt
		domains, err := h.libvirt.Domains(ctx)
		if err != nil {
			return events.Result{}, err
		}
		for _, domain := range domains {
			names = append(names, domain.Name)
		}
	}
	if name := restore.Destination.Name; slices.Contains(names, name) {
		return events.Result{}, events.Errorf(events.CodeNameTaken, "there is already a VM called %s, and a restore never replaces one; pick another name", name)
	}
	root, err := h.root(ctx, restore, point, datasetName(point.Name), func(name string) bool { return slices.Contains(names, name) })
	if err != nil {
		return events.Result{}, err
	}
	twin, err := h.readTwin(ctx, restore, point, path.Base(root))
	if err != nil {
		return events.Result{}, err
	}
	result, err := h.receive(ctx, restore, point, root, twin.define)
	if err == nil && !restore.Drill {
		result.Restored.Name = twin.name
	}
	return result, err
}

// restoreDisk defines no VM. A zvol comes back as a zvol, and an image file
// with the filesystem around it.
func (h *Host) restoreDisk(ctx context.Context, restore source.Restore, point contents) (events.Result, error) {
	point, err := point.only(restore.Destination.Disk)
	if err != nil {
		return events.Result{}, err
	}
	disk := point.Disks[0]
	root, err := h.root(ctx, restore, point, datasetName(point.Name+"-"+disk.Target), nil)
	if err != nil {
		return events.Result{}, err
	}
	return h.receive(ctx, restore, point, root, func(ctx context.Context, placed placement) ([]string, error) {
		disks, notes, err := placed.disks(ctx, point.Disks)
		if err == nil && disk.Images[0].Path != "" {
			notes = append(notes, fmt.Sprintf("disk %s is an image file, now at %s", disk.Target, disks[disk.Target][0].Path))
		}
		return notes, err
	})
}

func (h *Host) root(ctx context.Context, restore source.Restore, point contents, base string, taken func(string) bool) (string, error) {
	return h.datasets.Root(ctx, restore.Destination, point.Disks[0].Images[0].Dataset, base, taken)
}

// receive brings the datasets back under root and calls finish. If that fails,
// it takes them away again.
func (h *Host) receive(ctx context.Context, restore source.Restore, point contents, root string,
	finish func(context.Context, placement) (notes []string, err error),
) (events.Result, error) {
	// A whole VM always gets a filesystem of its own, even around one zvol.
	names := arrange(slices.Collect(maps.Keys(point.streams)), func(dataset string) bool {
		return restore.Destination.Disk != "" || restore.Plan.Manifest.Streams[point.streams[dataset]].Role != events.RoleZvol
	})
	layout := dataset.Layout{Root: root, Streams: make(map[int]string)}
	for original, name := range names {
		layout.Streams[point.streams[original]] = name
	}
	staged, err := h.datasets.Stage(ctx, restore, layout)
	if err != nil {
		return events.Result{}, err
	}
	if restore.Drill {
		return staged.Result(), nil
	}
	tree, err := staged.Place(ctx)
	if err != nil {
		return events.Result{}, err
	}
	notes, err := finish(ctx, newPlacement(root, names, tree))
	if err != nil {
		return events.Result{}, errors.Join(err, staged.Undo(ctx))
	}
	if err := staged.Commit(context.WithoutCancel(ctx)); err != nil {
		notes = append(notes, fmt.Sprintf("the restore is complete, but %s is still marked as unfinished: %v", root, err))
	}
	result := staged.Result()
	result.Warnings = append(result.Warnings, notes...)
	return result, nil
}

// Discard implements [source.Target].
func (h *Host) Discard(ctx context.Context, request events.RestoreRequested) ([]string, error) {
	warnings, err := h.datasets.Discard(ctx, request)
	id := twinUUID(request.ID)
	if paths := h.dirs.existing(id.String()); len(paths) > 0 {
		_, problem := h.libvirt.State(ctx, id)
		if errors.Is(problem, hypervisor.ErrNoDomain) {
			problem = h.dirs.remove(id.String())
		}
		if problem != nil {
			warnings = append(warnings, fmt.Sprintf("%q may be left over: %v", paths, problem))
		}
	}
	return warnings, err
}
