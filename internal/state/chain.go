package state

import (
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/synvault/synvault/internal/human"
	"github.com/synvault/synvault/pkg/events"
)

// Chain is what decides between a full and an incremental.
type Chain struct {
	// Anchor is the run whose snapshot the host keeps.
	Anchor events.TaskID `json:",omitempty"`
	// Broken says why the next run cannot build on the last.
	Broken string `json:",omitempty"`
	// Fulls counts the job's chains, and Incrementals the length of the last.
	Fulls, Incrementals int
	// RecentBytes are the sizes of the latest incrementals.
	RecentBytes []int64 `json:",omitempty"`
}

// An incremental is unusual at this many times the median of the latest few,
// unless it is small all the same.
const (
	unusualFactor = 10
	unusualFloor  = 16 * humanize.MiByte
	usualFewest   = 3
	usualMost     = 9
)

func (c *Chain) extend(run *Task) {
	if run.Run.BackupType == events.Full {
		c.Fulls, c.Incrementals = c.Fulls+1, 0
		return
	}
	c.Incrementals++
	if len(c.RecentBytes) >= usualFewest {
		usual := slices.Sorted(slices.Values(c.RecentBytes))[len(c.RecentBytes)/2]
		if run.Bytes >= max(unusualFactor*usual, unusualFloor) {
			run.warn("this incremental is %s where %s is usual; check that the source is not being encrypted or rewritten",
				human.Size(run.Bytes), human.Size(usual))
			run.Run.Unusual = run.Warnings[len(run.Warnings)-1]
		}
	}
	c.RecentBytes = append(c.RecentBytes, run.Bytes)
	c.RecentBytes = c.RecentBytes[max(0, len(c.RecentBytes)-usualMost):]
}
