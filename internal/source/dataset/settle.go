package dataset

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/synvault/synvault/internal/source"
	"github.com/synvault/synvault/internal/stall"
	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/zfs"
)

// Settle implements [source.Source]. The new anchor is secured before any old
// one is let go, so a crash at any step leaves a base for the next run.
func (h *Host) Settle(ctx context.Context, anchoring source.Anchoring) (warnings []string, err error) {
	all, err := h.inventory(ctx)
	if err != nil {
		return nil, err
	}
	mine := all.of(anchoring.Installation, anchoring.Job.ID)
	if err := h.readHolds(ctx, mine); err != nil {
		return nil, err
	}

	var unheld []string
	var spent []Leftover
	for _, leftover := range mine {
		stall.Touch(ctx)
		keep := leftover.anchors(anchoring.Keep)
		if keep && leftover.Kind == Snapshot && anchoring.Job.Anchor == events.AnchorBookmark {
			if err := h.bookmark(ctx, leftover, all); err != nil {
				warnings = append(warnings, fmt.Sprintf("%s stays held, because it cannot be bookmarked: %v", leftover.Name, err))
			} else {
				keep = false
			}
		}
		switch {
		case !keep:
			spent = append(spent, leftover)
		case leftover.Kind == Snapshot && !leftover.Held:
			unheld = append(unheld, leftover.Name)
		}
	}
	if _, err := h.zfs.Hold(ctx, zfs.NewBatch(unheld, all.names)); err != nil {
		return warnings, err
	}
	left, err := h.remove(ctx, spent, all.names)
	return append(warnings, left...), err
}

// anchors reports whether l is a snapshot or bookmark of the anchor's run.
func (l Leftover) anchors(anchor *events.Anchor) bool {
	return anchor != nil && (l.Run == anchor.RunID || (l.Kind == Bookmark && string(l.Run) == anchor.RunID.Short()))
}

func (h *Host) bookmark(ctx context.Context, snapshot Leftover, all inventory) error {
	name := bookmarkName(zfs.DatasetOf(snapshot.Name), snapshot.Installation, snapshot.Job, snapshot.Run)
	if slices.Contains(all.names, name) {
		return nil
	}
	return h.zfs.Bookmark(ctx, snapshot.Name, name)
}

// Remove releases and destroys what [Host.Leftovers] returned. What it has to
// leave behind it returns as warnings.
func (h *Host) Remove(ctx context.Context, leftovers []Leftover) (warnings []string, err error) {
	existing, err := h.zfs.Prefixed(ctx)
	if err != nil {
		return nil, err
	}
	return h.remove(ctx, leftovers, existing)
}

func (h *Host) remove(ctx context.Context, leftovers []Leftover, existing []string) (warnings []string, err error) {
	report := func(what string, err error) {
		if err != nil {
			warnings = append(warnings, fmt.Sprintf("could not remove %s: %v", what, err))
		}
	}
	var held, doomed []string
	for _, leftover := range leftovers {
		stall.Touch(ctx)
		if leftover.Held {
			held = append(held, leftover.Name)
		}
		switch {
		case leftover.Kind == Bookmark:
			report(leftover.Name, h.zfs.DestroyBookmark(ctx, leftover.Name))
		case leftover.Kind == Staging:
			report(leftover.Name, h.destroyStaging(ctx, leftover))
		case len(leftover.foreignHolds) > 0:
			warnings = append(warnings, fmt.Sprintf("%s is left in place: it has a hold that is not synvault's (%s)", leftover.Name, strings.Join(leftover.foreignHolds, ", ")))
		case leftover.clones != "":
			warnings = append(warnings, fmt.Sprintf("%s is left in place: it has a clone (%s)", leftover.Name, leftover.clones))
		default:
			doomed = append(doomed, leftover.Name)
		}
	}
	report("a hold", h.zfs.Release(ctx, zfs.NewBatch(held, existing)))
	report("a snapshot", h.zfs.Destroy(ctx, zfs.NewBatch(doomed, existing)))
	return warnings, ctx.Err()
}

func (h *Host) destroyStaging(ctx context.Context, area Leftover) error {
	staging, err := h.zfs.Staging(zfs.Pool(area.Name), area.Run)
	if err != nil {
		return err
	}
	return staging.Destroy(ctx)
}
