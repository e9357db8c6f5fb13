package dataset

import (
	"context"
	"os"
	"path"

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
	mounted := map[string]bool{path.Dir(s.root): true}
	for i, dataset := range tree {
		if dataset.Type != zfs.Filesystem {
			continue
		}
		stall.Touch(ctx)
		mountpoint := tree[0].MountsAt + dataset.Name[len(s.root):]
		if !mountable(mountpoint) {
			// Left as it is, it would be mounted through the link at the next boot.
			if err := s.area.Set(ctx, dataset.Name, nowhere); err != nil {
				return nil, err
			}
			s.warn("%s is not mounted, because %s is not a directory: give it a mountpoint with `zfs set`", dataset.Name, mountpoint)
			continue
		}
		if homeless && i > 0 {
			if err := s.area.Inherit(ctx, dataset.Name, "mountpoint"); err != nil {
				s.warn("%s is not mounted: %v", dataset.Name, err)
				continue
			}
		}
		if dataset.Locked || !mounted[path.Dir(dataset.Name)] {
			continue
		}
		if err := s.area.Mount(ctx, dataset.Name); err != nil {
			s.warn("%s is not mounted: %v", dataset.Name, err)
			continue
		}
		mounted[dataset.Name] = true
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
