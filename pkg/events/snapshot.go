package events

import "time"

// Role says what a stream holds.
type Role string

// The roles of the streams of datasets and commands.
const (
	RoleParent     Role = "parent"
	RoleFilesystem Role = "filesystem"
	RoleZvol       Role = "zvol"
	RoleOutput     Role = "output"
)

// Snapshot describes what a run captured at one instant.
type Snapshot struct {
	TakenAt time.Time `json:"snapshot_at"`
	// Name is the part after the @ of the ZFS snapshots.
	Name                 string   `json:"snapshot,omitempty"`
	Quiesced             bool     `json:"quiesced"`
	QuiesceSkippedReason string   `json:"quiesce_skipped_reason,omitempty"`
	FreezeMillis         int64    `json:"freeze_millis,omitempty"`
	VM                   *VM      `json:"vm,omitempty"`
	DomainXML            string   `json:"domain_xml,omitempty"`
	Cluster              *Cluster `json:"cluster,omitempty"`
	ZFSVersion           string   `json:"zfs_version,omitempty"`
	Streams              []Stream `json:"streams"`
}

// Stream is one file of a restore point.
type Stream struct {
	Dataset string `json:"dataset"`
	Role    Role   `json:"role"`
	// Label is the source's name for the file, such as "parent.zfs". File is
	// made from it.
	Label          string `json:"label"`
	EstimatedBytes int64  `json:"estimated_bytes,omitempty"`

	// GUID identifies the ZFS snapshot, and FromGUID the one that an
	// incremental stream applies to, which IncrementalFrom names.
	GUID            string            `json:"guid,omitempty"`
	FromGUID        string            `json:"from_guid,omitempty"`
	IncrementalFrom string            `json:"incremental_from"`
	SendFlags       string            `json:"send_flags,omitempty"`
	Properties      map[string]string `json:"properties,omitempty"`
	// ReferencedBytes is the space that the snapshot took in its pool.
	ReferencedBytes int64 `json:"referenced_bytes,omitempty"`
	// PoolFeatures are those that a pool is known to need to receive the stream.
	PoolFeatures []string `json:"pool_features,omitempty"`
	// EncryptionRoot is the dataset whose key unlocked this one.
	EncryptionRoot string `json:"encryption_root,omitempty"`
	KeyFormat      string `json:"key_format,omitempty"`

	Stored
}
