package vm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/synvault/synvault/internal/source/vm/definition"
	"github.com/synvault/synvault/internal/source/vm/hypervisor"
	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/zfs"
)

// survey is where the parts of a VM are.
type survey struct {
	definition *definition.Definition
	vm         events.VM
	// datasets is what to snapshot, sorted.
	datasets []string
	// loose is the firmware state that none of the datasets holds.
	loose    []definition.File
	warnings []string
}

// survey fails if a disk that is not excluded cannot be in the snapshot. It
// still returns the datasets of the others.
func (h *Host) survey(ctx context.Context, domain hypervisor.Domain, excluded []string) (survey, error) {
	def, err := h.libvirt.Definition(ctx, domain.UUID)
	if err != nil {
		return survey{}, err
	}
	datasets, err := h.zfs.Datasets(ctx)
	if err != nil {
		return survey{}, err
	}
	locator := locator{zfs: h.zfs, datasets: datasets}
	s := survey{definition: def, vm: events.VM{Name: domain.Name, Slug: slug(domain.Name), UUID: domain.UUID.String()}}

	err = s.addDisks(ctx, locator, excluded)
	s.datasets = datasetsOf(s.vm)
	if err != nil {
		return s, err
	}
	for _, thing := range def.Outside() {
		s.warnings = append(s.warnings, thing+" is not in the backup")
	}
	return s, s.addFiles(ctx, locator, def.Files(h.dirs.tpm))
}

func (s *survey) addDisks(ctx context.Context, locator locator, excluded []string) error {
	disks := s.definition.Disks()
	var problems []string
	for _, disk := range disks {
		if slices.Contains(excluded, disk.Target) {
			continue
		}
		images, err := locator.images(ctx, disk)
		if err == nil {
			err = checkOnePool(s.vm.Disks, images)
		}
		if err != nil {
			problems = append(problems, fmt.Sprintf("disk %s %v (move it, or leave it out with --exclude-disk %[1]s)", disk.Target, err))
			continue
		}
		s.vm.Disks = append(s.vm.Disks, events.Disk{Target: disk.Target, Images: images})
	}
	for _, target := range excluded {
		if !slices.ContainsFunc(disks, func(disk definition.Disk) bool { return disk.Target == target }) {
			s.warnings = append(s.warnings, fmt.Sprintf("the job excludes disk %s, which the VM does not have", target))
		}
	}
	if len(s.vm.Disks) == 0 && len(problems) == 0 {
		problems = []string{"it has no disk to back up"}
	}
	if len(problems) > 0 {
		return events.Errorf(events.CodeSourceFailed, "the VM cannot be backed up whole: %s", strings.Join(problems, "; "))
	}
	return nil
}

func checkOnePool(earlier []events.Disk, images []events.Image) error {
	pool := zfs.Pool(images[0].Dataset)
	if len(earlier) > 0 {
		pool = zfs.Pool(earlier[0].Images[0].Dataset)
	}
	for _, image := range images {
		if zfs.Pool(image.Dataset) != pool {
			return fmt.Errorf("uses %s, which one snapshot cannot take together with pool %s", image.Dataset, pool)
		}
	}
	return nil
}

func (s *survey) addFiles(ctx context.Context, locator locator, files []definition.File) error {
	s.vm.Files = make(map[string]events.DatasetPath)
	for _, file := range files {
		place, err := locator.locate(ctx, file.Path)
		switch {
		case err == nil && place.Path != "" && slices.Contains(s.datasets, place.Dataset):
			s.vm.Files[string(file.Use)] = place
		case errors.Is(err, fs.ErrNotExist): // libvirt makes firmware state at the first start
		case file.Use.Firmware():
			s.loose = append(s.loose, file)
		}
	}
	return ctx.Err()
}

// datasetsOf returns the datasets of a VM's images, and the filesystem around
// each zvol if that is the VM's own.
func datasetsOf(vm events.VM) []string {
	var datasets []string
	for _, disk := range vm.Disks {
		for _, image := range disk.Images {
			datasets = append(datasets, image.Dataset)
			if image.Path == "" && ownsParent(vm, image.Dataset) {
				datasets = append(datasets, path.Dir(image.Dataset))
			}
		}
	}
	slices.Sort(datasets)
	return slices.Compact(datasets)
}

var diskNumber = regexp.MustCompile(`-disk\d+$`)

// ownsParent reports whether a zvol's parent is named after the VM or, since a
// VM can be renamed, after the zvol.
func ownsParent(vm events.VM, zvol string) bool {
	parent := path.Dir(zvol)
	name := path.Base(parent)
	return parent != zfs.Pool(zvol) && (slug(name) == vm.Slug || name == diskNumber.ReplaceAllString(path.Base(zvol), ""))
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_.-]+`)

// datasetName turns any VM's name into one that a dataset can have.
func datasetName(name string) string {
	return cmp.Or(strings.Trim(unsafeInName.ReplaceAllString(name, "-"), "-."), "vm")
}

func slug(name string) string { return strings.ToLower(datasetName(name)) }
