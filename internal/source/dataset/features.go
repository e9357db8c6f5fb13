package dataset

import (
	"slices"
	"strings"

	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/zfs"
)

// neededFeatures returns the pool features that a dataset's properties show
// its stream to need. A pool's active features alone would not do: they include
// those of every other dataset.
func neededFeatures(dataset zfs.Dataset, pool zfs.Features) []string {
	const largestSmallBlock = 128 << 10
	var features []string
	for feature, used := range map[string]bool{
		"encryption":    dataset.Encrypted,
		"large_blocks":  dataset.RecordSize > largestSmallBlock,
		"large_dnode":   dataset.Type == zfs.Filesystem && dataset.DnodeSize != "legacy",
		"lz4_compress":  true,
		"zstd_compress": strings.HasPrefix(dataset.Compression, "zstd"),
	} {
		if used && pool[feature] == zfs.Active {
			features = append(features, feature)
		}
	}
	slices.Sort(features)
	return features
}

func checkFeatures(dataset string, needed []string, pool string, has zfs.Features) error {
	for _, feature := range needed {
		if !has.Usable(feature) {
			return events.Errorf(events.CodeRestoreFailed,
				"%s needs the pool feature %s: run `zpool set feature@%s=enabled %s`, which may take a newer OpenZFS, or pick another pool",
				dataset, feature, feature, pool)
		}
	}
	return nil
}
