package dataset

import (
	"context"
	"os"
	"path"
	"sync"

	"github.com/synvault/synvault/internal/stall"
	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/zfs"
)

var nowhere = map[string]string{"mountpoint": "none"}

// checkMountpoint refuses a name under which the tree would hide files.
func (s *Staged) checkMountpoint(parent zfs.Dataset) error {
	if s.restore.Drill || s.members[0].stream.Role == events.RoleZvol {
		return nil
	}
	mountpoint := "/" + s.root
	if parent.MountsAt != "" {
		mountpoint = path.Join(parent.MountsAt, path.Base(s.root))
	}
	if entries, _ := os.ReadDir(mountpoint); len(entries) > 0 || !mountable(mountpoint) {
		return events.Errorf(events.CodeNameTaken, "%s would be mounted over %s, which is in use: pick another name", s.root, mountpoint)
	}
	return nil
}

// mountAll mounts the placed filesystems from the top down, looking at each
// mount point before it is used.
func (s *Staged) mountAll(ctx context.Context) ([]zfs.Dataset, error) {
	tree, err := s.host.zfs.Tree(ctx, s.root)
	if err != nil {
		return nil, err
	}
	homeless := tree[0].Type == zfs.Filesystem && tree[0].MountsAt == ""
	if homeless {
		if tree, err = s.giveHome(ctx, tree); err != nil {
			return nil, err
		}
	}
	var mounted sync.Map
	mounted.Store(path.Dir(s.root), true)
	err = topDown(ctx, tree, func(dataset zfs.Dataset) string { return dataset.Name }, func(ctx context.Context, dataset zfs.Dataset) error {
		if dataset.Type != zfs.Filesystem {
			return nil
		}
		stall.Touch(ctx)
		if mountpoint := tree[0].MountsAt + dataset.Name[len(s.root):]; !mountable(mountpoint) {
			s.warn("%s is not mounted, because %s is not a directory: give it a mountpoint with `zfs set`", dataset.Name, mountpoint)
			// Left as it is, it would be mounted through the link at the next boot.
			return s.area.Set(ctx, dataset.Name, nowhere)
		}
		var err error
		if homeless && dataset.Name != s.root {
			err = s.area.Inherit(ctx, dataset.Name, "mountpoint")
		}
		if _, reachable := mounted.Load(path.Dir(dataset.Name)); err == nil && reachable && !dataset.Locked {
			if err = s.area.Mount(ctx, dataset.Name); err == nil {
				mounted.Store(dataset.Name, true)
			}
		}
		if err != nil {
			s.warn("%s is not mounted: %v", dataset.Name, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return s.host.zfs.Tree(ctx, s.root)
}

// giveHome mounts a root whose parent has no mount point under its own name.
// ZFS would mount all beneath it in the same step, so those are kept out of it.
func (s *Staged) giveHome(ctx context.Context, tree []zfs.Dataset) ([]zfs.Dataset, error) {
	for _, dataset := range tree[1:] {
		if dataset.Type == zfs.Filesystem {
			if err := s.area.Set(ctx, dataset.Name, nowhere); err != nil {
				return nil, err
			}
		}
	}
	if err := s.area.Set(ctx, s.root, map[string]string{"mountpoint": "/" + s.root}); err != nil {
		return nil, err
	}
	return s.host.zfs.Tree(ctx, s.root)
}

// mountable is false for a file, and for a link, which could lead a mount anywhere.
func mountable(mountpoint string) bool {
	info, err := os.Lstat(mountpoint)
	return err != nil || info.IsDir()
}
