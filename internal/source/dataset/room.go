package dataset

import (
	"fmt"
	"strings"

	"github.com/synvault/synvault/internal/human"
	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/zfs"
)

// checkReservations fails if ZFS would refuse the snapshot for lack of space.
// A reserved dataset must be able to rewrite every block, so the blocks that a
// snapshot takes over have to be reserved again.
func checkReservations(datasets []zfs.Dataset, anchors []Leftover) error {
	var thick []string
	var needed, free int64
	for _, dataset := range datasets {
		need, room := min(dataset.Written, dataset.Reservation), dataset.Available-dataset.Unspent
		if need == 0 {
			continue
		}
		if need > room { // a quota may leave one dataset less room than the others
			return errReservation([]string{dataset.Name}, need, room, anchors)
		}
		thick, needed, free = append(thick, dataset.Name), needed+need, max(free, room)
	}
	if needed > free {
		return errReservation(thick, needed, free, anchors)
	}
	return nil
}

func errReservation(thick []string, needed, free int64, anchors []Leftover) error {
	var pinned int64
	for _, anchor := range anchors {
		pinned += anchor.Bytes
	}
	advice := "free some space, or make it sparse with `zfs set refreservation=none`"
	if pinned > 0 {
		advice += fmt.Sprintf("; the job's anchor pins %s, which `synvault job release` frees", human.Size(pinned))
	}
	return events.Errorf(events.CodeSnapshotFailed,
		"a snapshot of %s needs %s and %s is free, because a refreservation keeps room to rewrite all that a snapshot holds: %s",
		strings.Join(thick, " and "), human.Size(needed), human.Size(free), advice)
}

// restoreBytes returns the least space that the chains can be received into,
// and what they take if no snapshot is destroyed on the way.
func restoreBytes(members []member) (least, most int64) {
	for _, member := range members {
		// Parity and padding inflate the one figure, and overwritten data the other.
		least += min(member.stream.ReferencedBytes, member.streamed())
		most += member.streamed()
	}
	return least, most
}
