package events

// ClusterReport says what a cluster's restore did, or in a dry run would do.
// Keys pass 2^53, so read them as 64-bit integers.
type ClusterReport struct {
	StartedAtMillis  int64             `json:"startedAtMillis"`
	FinishedAtMillis int64             `json:"finishedAtMillis"`
	Partitions       []PartitionReport `json:"partitions"`
	Repairs
	DryRun bool `json:"dryRun,omitempty"`
	// SafetyBackup is the bundle, on the coordinator's host, that undoes the
	// restore, and Undo the command that loads it.
	SafetyBackup string `json:"safetyBackup,omitempty"`
	Undo         string `json:"undo,omitempty"`
}

// PartitionReport is one partition's part in a restore.
type PartitionReport struct {
	PartitionID       int      `json:"partitionId"`
	LoadMillis        int64    `json:"loadMillis"`
	MigrationsApplied []string `json:"migrationsApplied,omitempty"`
}

// Repairs is what reconciliation changed, and what needs a person's eye.
type Repairs struct {
	PointersRebuilt   int               `json:"pointersRebuilt"`
	PointerConflicts  []PointerConflict `json:"pointerConflicts"`
	DefinitionsSynced []DefinitionSync  `json:"definitionsSynced"`
	Warnings          []string          `json:"warnings,omitempty"`
}

// NoRepairs returns repairs whose lists are empty rather than null in JSON.
func NoRepairs() Repairs {
	return Repairs{PointerConflicts: []PointerConflict{}, DefinitionsSynced: []DefinitionSync{}}
}

// PointerConflict names active subscriptions that wait for the same message.
// Only the winner will get it.
type PointerConflict struct {
	Name           string  `json:"name"`
	CorrelationKey string  `json:"correlationKey"`
	WinnerKey      int64   `json:"winnerKey"`
	LoserKeys      []int64 `json:"loserKeys"`
}

// DefinitionType says what a definition defines.
type DefinitionType string

// The types of definition.
const (
	DefinitionProcess DefinitionType = "process"
	DefinitionDMN     DefinitionType = "dmn"
)

// DefinitionSync names a definition and the partitions that lacked it.
type DefinitionSync struct {
	Key          int64          `json:"key"`
	Type         DefinitionType `json:"type"`
	ToPartitions []int          `json:"toPartitions"`
}
