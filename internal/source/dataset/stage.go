package dataset

import (
	"context"
	"fmt"
	"path"
	"sync"

	"github.com/synvault/synvault/internal/human"
	"github.com/synvault/synvault/internal/source"
	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/zfs"
)

// Staged is a point that has been received and checked, but not yet placed.
type Staged struct {
	host    *Host
	restore source.Restore
	area    *zfs.Staging
	root    string
	members []member

	features zfs.Features
	// tight is set if the pool has no room to spare for a chain's older snapshots.
	tight bool

	mu sync.Mutex
	// snapshots are those that the receives have left.
	snapshots []string
	warnings  []string
}

// Stage checks the layout, the chains and the pool, and then receives the
// streams where they are neither mounted nor devices. After a failure, or if
// they are not placed, [Host.Discard] removes them.
func (h *Host) Stage(ctx context.Context, restore source.Restore, layout Layout) (*Staged, error) {
	members, err := layout.members(restore.Plan)
	if err != nil {
		return nil, err
	}
	area, err := h.zfs.Staging(zfs.Pool(layout.Root), restore.ID)
	if err != nil {
		return nil, err
	}
	s := &Staged{host: h, restore: restore, area: area, root: layout.Root, members: members}
	for _, step := range []func(context.Context) error{s.checkName, s.checkPool, s.checkFeatures, area.Open, s.receiveAll} {
		if err := step(ctx); err != nil {
			return nil, events.AsError(err, events.CodeRestoreFailed)
		}
	}
	return s, nil
}

func (s *Staged) checkName(ctx context.Context) error {
	found, err := s.host.zfs.Get(ctx, []string{s.root}, "type")
	if err != nil {
		return err
	}
	if found[s.root] != nil {
		return events.Errorf(events.CodeNameTaken, "%s exists, and a restore never overwrites: pick another name", s.root)
	}
	return nil
}

func (s *Staged) checkPool(ctx context.Context) error {
	found, err := s.host.zfs.Lookup(ctx, zfs.Pool(s.root), path.Dir(s.root))
	if err != nil {
		return parentMissing(err)
	}
	pool, parent := found[0], found[len(found)-1]
	if parent.Type != zfs.Filesystem {
		return events.Errorf(events.CodeInvalid, "%s is a zvol, so nothing can be restored beneath it", parent.Name)
	}
	if err := s.checkMountpoint(parent); err != nil {
		return err
	}
	least, most := restoreBytes(s.members)
	if free := min(pool.Available, parent.Available); least > free {
		return events.Errorf(events.CodeRestoreFailed, "the point needs %s and %s has %s free: free some space, or pick another pool", human.Size(least), parent.Name, human.Size(free))
	}
	s.tight = most > pool.Available/2

	// A plain stream takes its encryption from the staging area, and keeps it.
	switch {
	case s.members[0].raw() || pool.EncryptionRoot == parent.EncryptionRoot:
	case pool.Encrypted:
		return events.Errorf(events.CodeInvalid, "%s does not share the key of %s, so ZFS cannot move a dataset there: pick another parent", parent.Name, pool.Name)
	default:
		s.warn("%s is not encrypted, although %s is", s.root, parent.Name)
	}
	return nil
}

func (s *Staged) checkFeatures(ctx context.Context) (err error) {
	if s.features, err = s.host.zfs.Features(ctx, zfs.Pool(s.root)); err != nil {
		return err
	}
	for _, member := range s.members {
		for _, link := range member.chain {
			if err := checkFeatures(member.stream.Dataset, link.Stream.PoolFeatures, zfs.Pool(s.root), s.features); err != nil {
				return fmt.Errorf("%w (the backup is from OpenZFS %s)", err, s.restore.Plan.Manifest.ZFSVersion)
			}
		}
	}
	return nil
}

func (s *Staged) warn(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.warnings = append(s.warnings, fmt.Sprintf(format, args...))
}
