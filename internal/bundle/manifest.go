// Package bundle writes and reads the backup of a whole cluster: a tar of
// gzipped SQLite images, followed by a manifest.
package bundle

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/synvault/synvault/pkg/events"
)

const (
	formatVersion = 1
	manifestName  = "manifest.json"
	// producer stands where ZenBPM would put its own version, which no tool
	// outside it can learn.
	producer = "synvault"
)

// Manifest is a bundle's manifest.json.
type Manifest struct {
	FormatVersion   int                           `json:"formatVersion"`
	ZenBPMVersion   string                        `json:"zenbpmVersion"`
	CreatedAtMillis int64                         `json:"createdAtMillis"`
	PartitionCount  int                           `json:"partitionCount"`
	Partitions      map[int]events.PartitionImage `json:"partitions"`
	// SafetyBackupOf names the cluster that a restore was about to overwrite.
	SafetyBackupOf string `json:"safetyBackupOf,omitempty"`
}

// NewManifest describes partitions 1..N. It leaves out those with no image.
func NewManifest(createdAt time.Time, images []events.PartitionImage) Manifest {
	m := Manifest{
		FormatVersion:   formatVersion,
		ZenBPMVersion:   producer,
		CreatedAtMillis: createdAt.UnixMilli(),
		PartitionCount:  len(images),
		Partitions:      map[int]events.PartitionImage{},
	}
	for i, image := range images {
		if image.SHA256 != "" {
			m.Partitions[i+1] = image
		}
	}
	return m
}

// FileName returns the name of a partition's gzipped image.
func FileName(id int) string { return fmt.Sprintf("partition-%d.db.gz", id) }

func (m Manifest) ids() []int { return slices.Sorted(maps.Keys(m.Partitions)) }

// Fingerprint identifies the images, however they are packed.
func (m Manifest) Fingerprint() string {
	digest := sha256.New()
	for _, id := range m.ids() {
		fmt.Fprintln(digest, id, m.Partitions[id].SHA256)
	}
	return hex.EncodeToString(digest.Sum(nil))
}

// Bytes returns the size of all gzipped images.
func (m Manifest) Bytes() (total int64) {
	for _, image := range m.Partitions {
		total += image.SizeBytes
	}
	return total
}

// SchemaVersion returns the newest migration that any partition has.
func (m Manifest) SchemaVersion() (newest string) {
	for _, image := range m.Partitions {
		newest = max(newest, image.SchemaVersion)
	}
	return newest
}

// Fits fails unless the manifest describes partitions 1..count.
func (m Manifest) Fits(count int) error {
	if m.FormatVersion != formatVersion {
		return fmt.Errorf("the bundle has format version %d, and this synvault reads version %d", m.FormatVersion, formatVersion)
	}
	if m.PartitionCount != count {
		return fmt.Errorf("the backup has a partition count of %d and the cluster %d: %s", m.PartitionCount, count, sameCountRule)
	}
	for id := 1; id <= count; id++ {
		if _, listed := m.Partitions[id]; !listed {
			return fmt.Errorf("the manifest does not list partition %d", id)
		}
	}
	if len(m.Partitions) != count {
		return fmt.Errorf("the manifest lists %d partitions and counts %d", len(m.Partitions), count)
	}
	return nil
}

const sameCountRule = "restore into a cluster with the same number of partitions"
