package events

import "encoding/json"

// Destination says where a restore puts a point. Empty fields take defaults.
type Destination struct {
	Pool string `json:"pool,omitempty"`
	// Parent is the dataset to restore beneath, in place of the pool's root.
	Parent string `json:"parent,omitempty"`
	Name   string `json:"name,omitempty"`
	// Disk picks one disk of a VM, to come back as a zvol.
	Disk string `json:"disk,omitempty"`
	// Download sends the point to a client of the API instead.
	Download bool `json:"download,omitempty"`

	// Force, DryRun and NoMigrate apply to clusters.
	Force     bool `json:"force,omitempty"`
	DryRun    bool `json:"dry_run,omitempty"`
	NoMigrate bool `json:"no_migrate,omitempty"`
}

// RestoreRequested asks a host to restore a point, or to drill it.
type RestoreRequested struct {
	Request
	Drill       bool        `json:"drill,omitempty"`
	Point       Point       `json:"point"`
	Destination Destination `json:"destination"`
	// Node is the catalog that serves a download.
	Node string `json:"node,omitempty"`
	// Retries is the restore that failed on another repository's copy.
	Retries TaskID `json:"retries,omitempty"`
	// SealedIdentity is the user's private key, encrypted to a key that only
	// the restoring process holds, and only in memory.
	SealedIdentity []byte `json:"sealed_identity,omitempty"`
}

// Link is one stored stream on the way to a point.
type Link struct {
	RunID    TaskID   `json:"run_id"`
	Encoding Encoding `json:"encoding,omitzero"`
	Stream   Stream   `json:"stream"`
}

// Plan is a point with its chain resolved.
type Plan struct {
	Manifest Manifest `json:"manifest"`
	// Chains has, for each of the manifest's streams, what to apply in order:
	// a full stream first and that stream itself last.
	Chains [][]Link `json:"chains"`
}

// Bytes returns the stored size of everything that the plan reads.
func (p Plan) Bytes() int64 {
	var total int64
	for _, chain := range p.Chains {
		for _, link := range chain {
			total += link.Stream.Bytes
		}
	}
	return total
}

// Find returns where a link is in Chains.
func (p Plan) Find(link Link) (stream, index int, found bool) {
	for stream, chain := range p.Chains {
		for index, other := range chain {
			if other.RunID == link.RunID && other.Stream.File == link.Stream.File {
				return stream, index, true
			}
		}
	}
	return 0, 0, false
}

// RestorePrepared records that the whole chain is in the repository.
type RestorePrepared struct {
	Task
	Plan Plan `json:"plan"`
}

// Restored says what a restore made.
type Restored struct {
	// Name is that of the new VM or dataset, or of the cluster.
	Name     string   `json:"name"`
	Datasets []string `json:"datasets,omitempty"`
	// Report is a cluster's restore report.
	Report json.RawMessage `json:"report,omitempty"`
}

// Noun returns the kind of task that the request starts.
func (p RestoreRequested) Noun() TaskKind {
	if p.Drill {
		return TaskDrill
	}
	return TaskRestore
}

func (p RestoreRequested) Kind() Kind { return Kind(p.Noun() + ".requested") }
func (p RestorePrepared) Kind() Kind  { return Kind(p.Noun + ".prepared") }

func init() {
	register(RestoreRequested{}, RestoreRequested{Drill: true})
	register(RestorePrepared{Noun: TaskRestore}, RestorePrepared{Noun: TaskDrill})
}
