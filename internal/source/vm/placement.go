package vm

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v7"

	"github.com/synvault/synvault/internal/source/vm/definition"
	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/zfs"
)

// udevLimit is how long udev may take over the link to a new zvol.
const udevLimit = 2 * time.Minute

// placement has the restored datasets by the names of their originals.
type placement map[string]zfs.Dataset

func newPlacement(root string, names map[string]string, tree []zfs.Dataset) placement {
	placed := make(placement)
	for original, name := range names {
		if i := slices.IndexFunc(tree, func(d zfs.Dataset) bool { return d.Name == path.Join(root, name) }); i >= 0 {
			placed[original] = tree[i]
		}
	}
	return placed
}

// disks returns the restored images of each disk, checked and linked to one another.
func (p placement) disks(ctx context.Context, disks []events.Disk) (restored map[string][]definition.Image, notes []string, err error) {
	restored = make(map[string][]definition.Image)
	for _, disk := range disks {
		var chain []definition.Image
		locked := false
		for _, image := range disk.Images {
			path, err := p.path(ctx, image.DatasetPath)
			if err != nil {
				return nil, nil, fmt.Errorf("disk %s: %w", disk.Target, err)
			}
			chain = append(chain, definition.Image{Path: path, Format: image.Format, Block: image.Path == ""})
			locked = locked || p[image.Dataset].Locked
		}
		restored[disk.Target] = chain
		if !locked {
			if err := relink(chain); err != nil {
				return nil, nil, fmt.Errorf("disk %s: %w", disk.Target, err)
			}
			continue
		}
		for i, backing := range chain[1:] {
			notes = append(notes, fmt.Sprintf("before you use qemu-img on disk %s, load its key and run: qemu-img rebase -u -F %s -b %q %q",
				disk.Target, backing.Format, backing.Path, chain[i].Path))
		}
	}
	return restored, notes, nil
}

// path returns where a zvol or file now is, once it is sure that the path leads
// there and nowhere else. For a locked dataset it can only say where it will be.
func (p placement) path(ctx context.Context, place events.DatasetPath) (string, error) {
	dataset := p[place.Dataset]
	switch mountpoint := cmp.Or(dataset.Mountpoint, dataset.MountsAt); {
	case dataset.Name == "" || (dataset.Type == zfs.Volume) != (place.Path == ""):
		return "", damaged("the stream of %s holds another kind of dataset", place.Dataset)
	case dataset.Type == zfs.Volume && dataset.Locked:
		return zfs.DevicePath(dataset.Name), nil
	case dataset.Type == zfs.Volume:
		return awaitDevice(ctx, dataset.Name)
	case dataset.Locked && mountpoint != "":
		return filepath.Join(mountpoint, place.Path), nil
	case dataset.Mountpoint == "":
		return "", fmt.Errorf("%s could not be mounted; restore under a dataset that can be, with --parent", dataset.Name)
	}
	return fileIn(dataset.Mountpoint, place.Path)
}

// fileIn refuses a symbolic link or a device, which may lead to the original.
// A backup records every path with its links resolved.
func fileIn(mountpoint, file string) (string, error) {
	root, err := filepath.EvalSymlinks(mountpoint)
	if err != nil {
		return "", err
	}
	want := filepath.Join(root, file)
	for part := want; part != root; part = filepath.Dir(part) {
		if _, err := os.Readlink(part); err == nil {
			return "", damaged("%s is a symbolic link", part)
		}
	}
	info, err := os.Stat(want)
	if err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return "", damaged("%s is not a plain file", want)
	}
	return want, err
}

func awaitDevice(ctx context.Context, zvol string) (string, error) {
	link := zfs.DevicePath(zvol)
	device, err := backoff.Retry(ctx, func() (string, error) {
		behind, err := zvolOf(link)
		if err == nil && behind != zvol {
			err = fmt.Errorf("it leads to %s", behind)
		}
		if err != nil {
			return "", fmt.Errorf("udev has not made the link %s: %w", link, err)
		}
		return link, nil
	}, backoff.WithBackOff(backoff.NewConstantBackOff(50*time.Millisecond)), backoff.WithMaxElapsedTime(udevLimit))
	return device, backoff.LastError(err)
}
