package vm

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/zfs"
)

// contents is a VM's manifest once its names and paths have been checked.
type contents struct {
	events.VM
	// streams has the index of each dataset's stream.
	streams map[string]int
}

func damaged(format string, args ...any) error {
	return events.Errorf(events.CodeDamaged, "the point does not describe a sound VM: %w", fmt.Errorf(format, args...))
}

func readContents(plan events.Plan) (contents, error) {
	manifest := plan.Manifest
	if manifest.VM == nil || len(manifest.VM.Disks) == 0 || len(plan.Chains) != len(manifest.Streams) {
		return contents{}, damaged("its manifest lacks the VM, its disks or their streams")
	}
	c := contents{VM: *manifest.VM, streams: make(map[string]int)}
	for i, stream := range manifest.Streams {
		if stream.Role == events.RoleDefinition || stream.Role == events.RoleFirmware {
			continue
		}
		if _, twice := c.streams[stream.Dataset]; twice || zfs.CheckName(stream.Dataset) != nil {
			return contents{}, damaged("%q cannot be one of its datasets", stream.Dataset)
		}
		c.streams[stream.Dataset] = i
	}

	for use, file := range c.Files {
		if file.Path == "" || !c.holds(manifest, file) {
			return contents{}, damaged("its %q is in none of its filesystems", use)
		}
	}
	for _, disk := range c.Disks {
		unsound := func(image events.Image) bool {
			return !supported(image.Format) || !c.holds(manifest, image.DatasetPath)
		}
		if len(disk.Images) == 0 || len(disk.Images) > maxChain || slices.ContainsFunc(disk.Images, unsound) {
			return contents{}, damaged("disk %q is not made of images in its datasets", disk.Target)
		}
	}
	return c, nil
}

func (c contents) holds(manifest events.Manifest, place events.DatasetPath) bool {
	i, sent := c.streams[place.Dataset]
	if !sent {
		return false
	}
	if manifest.Streams[i].Role == events.RoleZvol {
		return place.Path == ""
	}
	return isPlainPath(place.Path)
}

// isPlainPath reports whether a relative path stays where it starts.
func isPlainPath(path string) bool {
	return fs.ValidPath(path) && !strings.ContainsFunc(path, unicode.IsControl)
}

// only narrows the contents to the disk with the given target or zvol name.
func (c contents) only(name string) (contents, error) {
	var targets []string
	for _, disk := range c.Disks {
		targets = append(targets, disk.Target)
	}
	i := slices.Index(targets, name)
	if i < 0 {
		i = slices.IndexFunc(c.Disks, func(disk events.Disk) bool {
			top := disk.Images[0]
			return top.Path == "" && (top.Dataset == name || path.Base(top.Dataset) == name)
		})
	}
	if i < 0 {
		return contents{}, events.Errorf(events.CodeInvalid, "the point has no disk %q; it has %s", name, strings.Join(targets, ", "))
	}
	one := contents{Name: c.Name, Disks: c.Disks[i : i+1], streams: make(map[string]int)}
	for _, image := range c.Disks[i].Images {
		one.streams[image.Dataset] = c.streams[image.Dataset]
	}
	return one, nil
}

// arrange names each dataset relative to the new root, which is "". Datasets
// that lay beneath one another still do. The topmost becomes the root if it is
// alone and mayBeRoot agrees; otherwise the topmost go side by side under it.
func arrange(datasets []string, mayBeRoot func(dataset string) bool) map[string]string {
	datasets = slices.Sorted(slices.Values(datasets))
	topOf := func(dataset string) string {
		return datasets[slices.IndexFunc(datasets, func(other string) bool { return zfs.Within(dataset, other) })]
	}
	tops := slices.DeleteFunc(slices.Clone(datasets), func(dataset string) bool { return topOf(dataset) != dataset })

	names := make(map[string]string)
	for _, top := range tops {
		name := path.Base(top)
		for n := 2; slices.Contains(slices.Collect(maps.Values(names)), name); n++ {
			name = fmt.Sprintf("%s-%d", path.Base(top), n)
		}
		names[top] = name
	}
	if len(tops) == 1 && mayBeRoot(tops[0]) {
		names[tops[0]] = ""
	}
	for _, dataset := range datasets {
		top := topOf(dataset)
		names[dataset] = strings.TrimPrefix(names[top]+strings.TrimPrefix(dataset, top), "/")
	}
	return names
}
