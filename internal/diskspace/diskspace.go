// Package diskspace keeps scratch files from filling the disk that the log
// lives on: JetStream does not recover from a full one by itself.
package diskspace

import (
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/synvault/synvault/internal/human"
	"github.com/synvault/synvault/pkg/events"
)

// floor is what must stay free.
const floor = 256 << 20

// Require fails unless dir can take that many more bytes and still have room.
func Require(dir string, bytes int64) error {
	var stat unix.Statfs_t
	if err := unix.Statfs(dir, &stat); err != nil {
		return fmt.Errorf("measure the free space in %s: %w", dir, err)
	}
	free, needed := stat.Bavail*uint64(stat.Bsize), uint64(bytes)+floor
	if free < needed {
		return events.Errorf(events.CodeUnavailable, "%s has %s free and needs %s: make room there",
			dir, human.Size(free), human.Size(needed))
	}
	return nil
}
