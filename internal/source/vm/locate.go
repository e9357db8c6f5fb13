package vm

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/zfs"
)

// errNotOnZFS marks a path that exists and that no snapshot can hold.
var errNotOnZFS = errors.New("is not on ZFS")

// locator finds the datasets behind paths.
type locator struct {
	zfs      *zfs.Client
	datasets []zfs.Dataset
}

// locate's errors complete a sentence that begins with the path.
func (l locator) locate(ctx context.Context, path string) (events.DatasetPath, error) {
	resolved, err := filepath.EvalSymlinks(path)
	var info fs.FileInfo
	if err == nil {
		info, err = os.Stat(resolved)
	}
	if err == nil && info.Mode().Type() != fs.ModeDevice {
		return l.file(ctx, resolved, info)
	}
	if err == nil {
		var zvol string
		if zvol, err = zvolOf(resolved); err == nil || errors.Is(err, errNotOnZFS) {
			return events.DatasetPath{Dataset: zvol}, err
		}
	}
	if place, ok := l.unreadable(path); ok {
		return place, nil
	}
	return events.DatasetPath{}, fmt.Errorf("cannot be read: %w", err)
}

func (l locator) file(ctx context.Context, path string, info fs.FileInfo) (events.DatasetPath, error) {
	holder, err := l.zfs.Holding(ctx, path)
	if errors.Is(err, zfs.ErrNotFound) {
		return events.DatasetPath{}, errNotOnZFS
	} else if err != nil {
		return events.DatasetPath{}, fmt.Errorf("cannot be looked up: %w", err)
	}
	// Trying each ending of the path also sees through a bind mount of the filesystem.
	for rest, more := path, true; more; {
		_, rest, more = strings.Cut(rest, "/")
		if other, err := os.Lstat(filepath.Join(holder.Mountpoint, rest)); err == nil && os.SameFile(info, other) {
			return events.DatasetPath{Dataset: holder.Name, Path: filepath.Clean(rest)}, nil
		}
	}
	return events.DatasetPath{}, fmt.Errorf("is reached through a bind mount of a folder of %s; name it by its path under %s", holder.Name, holder.Mountpoint)
}

// unreadable goes by name alone, for a dataset whose key is not loaded. It can
// still be backed up.
func (l locator) unreadable(path string) (place events.DatasetPath, found bool) {
	for _, dataset := range l.datasets { // parents first, so the deepest wins
		if !dataset.Locked {
			continue
		}
		if dataset.Type == zfs.Volume && path == zfs.DevicePath(dataset.Name) {
			return events.DatasetPath{Dataset: dataset.Name}, true
		}
		if rest, ok := strings.CutPrefix(throughLink(path), dataset.MountsAt+"/"); ok && dataset.MountsAt != "" {
			place, found = events.DatasetPath{Dataset: dataset.Name, Path: rest}, true
		}
	}
	return place, found
}

// throughLink follows an absolute link in a path, even to where nothing is.
func throughLink(path string) string {
	path = filepath.Clean(path)
	for part := path; part != filepath.Dir(part); part = filepath.Dir(part) {
		if target, err := os.Readlink(part); err == nil && filepath.IsAbs(target) {
			return filepath.Join(target, path[len(part):])
		}
	}
	return path
}

// zvolOf asks a device which zvol it is. The name of a link to it proves
// nothing, because udev can leave links behind after a rename.
func zvolOf(device string) (string, error) {
	const blkzname = 0x8100127d // _IOR(0x12, 125, char[256])
	file, err := os.OpenFile(device, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()

	var buffer [256]byte
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, file.Fd(), blkzname, uintptr(unsafe.Pointer(&buffer))); errno != 0 {
		return "", errNotOnZFS
	}
	var stat unix.Stat_t
	if err := unix.Fstat(int(file.Fd()), &stat); err != nil {
		return "", err
	}
	name := unix.ByteSliceToString(buffer[:])
	_, err = os.Stat(fmt.Sprintf("/sys/dev/block/%d:%d/partition", unix.Major(stat.Rdev), unix.Minor(stat.Rdev)))
	if err == nil || zfs.DatasetOf(name) != name {
		return "", fmt.Errorf("%w as a whole zvol, but is a partition or snapshot of %s", errNotOnZFS, zfs.DatasetOf(name))
	}
	return name, nil
}
