package dataset

import (
	"fmt"

	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/zfs"
)

// chooseBases makes an incremental of each stream whose dataset still has the
// base run's snapshot or its bookmark, and says why the others stay full. It
// goes by GUID, so a renamed dataset keeps its chain and a replaced one does not.
func chooseBases(streams []events.Stream, base events.Anchor, anchors []Leftover) (warnings []string) {
	sent := make(map[string]events.Stream) // by GUID
	unmatched := make(map[string]bool)     // the names that the base run knew
	for _, stream := range base.Streams {
		if stream.GUID != "" {
			sent[stream.GUID], unmatched[stream.Dataset] = stream, true
		}
	}
	anchorOf := make(map[string]Leftover)
	for _, anchor := range anchors {
		if _, ok := sent[anchor.guid]; ok {
			anchorOf[zfs.DatasetOf(anchor.Name)] = anchor
		}
	}
	for _, stream := range streams {
		if anchor, ok := anchorOf[stream.Dataset]; ok {
			delete(unmatched, sent[anchor.guid].Dataset)
		}
	}

	for i := range streams {
		stream := &streams[i]
		anchor, anchored := anchorOf[stream.Dataset]
		var reason string
		switch before := sent[anchor.guid]; {
		case anchored && before.SendFlags == stream.SendFlags:
			stream.IncrementalFrom, stream.FromGUID = anchor.Name, anchor.guid
			continue
		case anchored:
			reason = fmt.Sprintf("its chain was sent with %s and it now needs %s", before.SendFlags, stream.SendFlags)
		case unmatched[stream.Dataset]:
			reason = "the last backup's snapshot is gone; it was destroyed or rolled back, or the dataset was replaced"
			delete(unmatched, stream.Dataset)
		default:
			reason = "it is new since the last backup"
		}
		warnings = append(warnings, fmt.Sprintf("%s is sent in full: %s", stream.Dataset, reason))
	}
	for _, stream := range base.Streams {
		if unmatched[stream.Dataset] && stream.GUID != "" {
			warnings = append(warnings, stream.Dataset+" was in the last backup and is no longer part of the source")
		}
	}
	return warnings
}
