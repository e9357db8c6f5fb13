package export

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/zfs"
)

// choose returns the chain of the zvol that a name means: a VM's disk, a zvol, or
// the last element of a zvol's name. No name means the only disk.
func choose(plan events.Plan, name string) ([]events.Link, error) {
	point := plan.Manifest
	if !point.Source.Kind.Incremental() {
		return nil, events.Errorf(events.CodeInvalid, "%s has no disk to export; use `synvault restore`", point.Source)
	}
	dataset, err := datasetOf(point, name)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(point.Streams, func(stream events.Stream) bool { return stream.Dataset == dataset })
	switch {
	case i < 0:
		return nil, events.Errorf(events.CodeInvalid, "point %s does not hold %s", point.RunID.Short(), dataset)
	case point.Streams[i].Role != events.RoleZvol:
		return nil, needsZFS("%s is a filesystem, and only a zvol can be exported", dataset)
	case point.Streams[i].SendFlags == string(zfs.Raw):
		return nil, needsZFS("%s is encrypted by ZFS, and nothing else can decrypt it", dataset)
	}
	return plan.Chains[i], nil
}

func datasetOf(point events.Manifest, name string) (string, error) {
	var disks []events.Disk
	if point.VM != nil {
		disks = point.VM.Disks
	}
	if name == "" && len(disks) == 1 {
		name = disks[0].Target
	}
	for _, disk := range disks {
		if disk.Target == name && len(disk.Images) > 0 {
			return zvolOf(disk)
		}
	}

	var zvols, others, matches []string
	for _, stream := range point.Streams {
		switch {
		case stream.Dataset == "":
		case stream.Dataset == name:
			return name, nil
		case stream.Role == events.RoleZvol:
			zvols = append(zvols, stream.Dataset)
		case path.Base(stream.Dataset) == name:
			others = append(others, stream.Dataset)
		}
	}
	for _, zvol := range zvols {
		if path.Base(zvol) == name || name == "" && len(disks) == 0 {
			matches = append(matches, zvol)
		}
	}
	switch short := point.RunID.Short(); {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) == 0 && len(others) > 0:
		return others[0], nil
	case len(zvols) == 0:
		return "", needsZFS("point %s holds only filesystems, and only a zvol can be exported", short)
	case name == "":
		return "", events.Errorf(events.CodeInvalid, "point %s has several disks; choose one with --disk: %s", short, choices(disks, zvols))
	case len(matches) > 1:
		return "", events.Errorf(events.CodeInvalid, "%q could be any of %s; give the whole name", name, strings.Join(matches, ", "))
	default:
		return "", events.Errorf(events.CodeInvalid, "point %s has no disk %q; choose from: %s", short, name, choices(disks, zvols))
	}
}

// zvolOf returns the zvol whose bytes are what the guest sees of a disk.
func zvolOf(disk events.Disk) (string, error) {
	switch top := disk.Images[0]; {
	case top.Path != "":
		return "", needsZFS("%s is the file %s in the filesystem %s, and only a zvol can be exported", disk.Target, top.Path, top.Dataset)
	case top.Format != "raw" && top.Format != "":
		return "", events.Errorf(events.CodeInvalid, "%s is a %s image inside a zvol; `--disk %s` exports that as it is, and `synvault restore` the whole VM",
			disk.Target, top.Format, top.Dataset)
	default:
		return top.Dataset, nil
	}
}

func choices(disks []events.Disk, zvols []string) string {
	var names []string
	for _, disk := range disks {
		if len(disk.Images) > 0 {
			top := disk.Images[0]
			names = append(names, fmt.Sprintf("%s (%s)", disk.Target, path.Join(top.Dataset, top.Path)))
			zvols = slices.DeleteFunc(zvols, func(zvol string) bool { return zvol == top.Dataset })
		}
	}
	return strings.Join(append(names, zvols...), ", ")
}
