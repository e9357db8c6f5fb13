package events

// RolePartition is the role of a stream that holds one gzipped SQLite image.
const RolePartition Role = "partition"

// CodeRestoreRefused is the code of a cluster restore that was turned down.
const CodeRestoreRefused Code = "RESTORE_FAILED"

// WarningHeader is the header in which each warning about a bundle is sent.
const WarningHeader = "Synvault-Warning"

// Cluster describes the partitioned database of a restore point.
type Cluster struct {
	Name string `json:"name"`
	// Partitions are partitions 1..N in order, as are the point's streams.
	Partitions []PartitionImage `json:"partitions"`
}

// PartitionImage describes the gzipped image of one partition. It is also a
// partition's entry in the manifest of a bundle.
type PartitionImage struct {
	SnapshotAtMillis int64  `json:"snapshotAtMillis"`
	SizeBytes        int64  `json:"sizeBytes"`
	SHA256           string `json:"sha256"`
	// SchemaVersion is the last of Migrations, the sorted names of those applied.
	SchemaVersion string   `json:"schemaVersion"`
	Migrations    []string `json:"migrations,omitempty"`
}

// ClusterOwner returns the owner of a cluster's events.
func ClusterOwner(name string) Owner { return Owner("cluster-" + name) }

// Attempt names one try at restoring a cluster.
type Attempt struct {
	Cluster string `json:"cluster"`
	ID      TaskID `json:"attempt_id"`
}

// FlagRaised records that a cluster is being restored and takes no writes.
type FlagRaised struct {
	Attempt
	Worker Worker `json:"worker"`
	// Backup is the fingerprint of the images that are to be loaded.
	Backup string `json:"backup"`
}

// PartitionLoading records that a load is about to be sent.
type PartitionLoading struct {
	Attempt
	Partition int `json:"partition"`
	// SafetyBackup is the bundle, on the worker's host, of what the cluster
	// held just before this attempt.
	SafetyBackup string `json:"safety_backup,omitempty"`
}

// RestoreHalted records that an attempt failed and left the flag up.
type RestoreHalted struct {
	Attempt
	Error *Error `json:"error"`
}

// FlagLowered records that a cluster takes writes again.
type FlagLowered struct {
	Attempt
}

func (FlagRaised) Kind() Kind       { return "cluster.restoring" }
func (PartitionLoading) Kind() Kind { return "cluster.loading" }
func (RestoreHalted) Kind() Kind    { return "cluster.halted" }
func (FlagLowered) Kind() Kind      { return "cluster.resumed" }

func init() {
	register(FlagRaised{})
	register(PartitionLoading{})
	register(RestoreHalted{})
	register(FlagLowered{})
}
