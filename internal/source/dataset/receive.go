package dataset

import (
	"context"
	"fmt"
	"io"
	"strconv"

	"golang.org/x/sync/semaphore"

	"github.com/synvault/synvault/internal/repository"
	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/zfs"
)

// smallChain is the most that a chain may hold to be received beside others. A
// larger one has the window in staging and the disks to itself.
const smallChain = 16 << 20

func (s *Staged) receiveAll(ctx context.Context) error {
	slots := semaphore.NewWeighted(atOnce)
	return topDown(ctx, s.members, member.pathInTree, func(ctx context.Context, member member) error {
		share := int64(1)
		if s.tight || member.streamed() > smallChain {
			share = atOnce
		}
		if err := slots.Acquire(ctx, share); err != nil {
			return err
		}
		defer slots.Release(share)
		return s.receiveChain(ctx, member)
	})
}

func (s *Staged) receiveChain(ctx context.Context, member member) error {
	name := s.area.Root() + member.suffix
	if len(member.chain) == 0 {
		return s.area.Create(ctx, name)
	}
	for i, link := range member.chain {
		receive := s.area.Receive
		if i == 0 && member.underRaw && !member.raw() {
			receive = s.area.ReceiveUnencrypted
		}
		snapshot := name + "@" + zfs.Prefix + strconv.Itoa(i)
		err := s.restore.Read(ctx, link, func(stream io.Reader) error {
			stream, err := s.checkHeader(link, stream)
			if err == nil {
				err = receive(ctx, snapshot, stream)
			}
			if err != nil {
				return fmt.Errorf("receive %s: %w", fileOf(link), err)
			}
			return nil
		})
		if err != nil {
			return err
		}
		if s.tight { // only the newest snapshot is needed to go on
			if err := s.dropSnapshots(ctx, snapshot); err != nil {
				return err
			}
		}
		s.mu.Lock()
		s.snapshots = append(s.snapshots, snapshot)
		s.mu.Unlock()
	}
	return nil
}

// checkHeader makes sure that a stream is the one that the manifest describes.
// The header also names features that no property gave away.
func (s *Staged) checkHeader(link events.Link, stream io.Reader) (io.Reader, error) {
	header, stream, err := zfs.ReadHeader(stream)
	if err != nil {
		return nil, err
	}
	if err := repository.CheckHeader(s.restore.Plan.Manifest.JobID, link, header); err != nil {
		return nil, err
	}
	return stream, checkFeatures(link.Stream.Dataset, zfs.FeaturesFor(header), zfs.Pool(s.root), s.features)
}

// dropSnapshots destroys the received snapshots, and none of spare. No receive
// may be under way.
func (s *Staged) dropSnapshots(ctx context.Context, spare ...string) error {
	batch := zfs.NewBatch(s.snapshots, spare)
	s.snapshots = nil
	return s.host.zfs.Destroy(ctx, batch)
}
