package events

import "time"

// PruneRequested asks a mover to delete points of a job from one repository:
// those that its retention lets go, unless Point or Expire says otherwise.
type PruneRequested struct {
	Request
	DryRun bool `json:"dry_run,omitempty"`
	// AfterRun marks the prune that follows a run, which spares the last day's points.
	AfterRun bool `json:"after_run,omitempty"`
	// Point is the single point to delete.
	Point TaskID `json:"point_id,omitempty"`
	// Expire deletes all the points of a deleted job that nothing protects.
	Expire bool `json:"expire,omitempty"`
}

// Verdict says whether a point stays, and why.
type Verdict struct {
	PointID   TaskID    `json:"point_id"`
	CreatedAt time.Time `json:"created_at"`
	Keep      bool      `json:"keep"`
	Reason    string    `json:"reason"`
}

// PrunePlanned withdraws points from the catalog before their files are deleted.
type PrunePlanned struct {
	Task
	// Points are in the order to delete them, newest first.
	Points []TaskID `json:"points"`
}

// FoldersSwept records that folders which were due to go are gone.
type FoldersSwept struct {
	JobID        JobID        `json:"job_id"`
	RepositoryID RepositoryID `json:"repository_id"`
	Runs         []TaskID     `json:"runs"`
}

// PruningSwitched pauses or resumes all pruning.
type PruningSwitched struct {
	Paused bool `json:"paused"`
}

func (PruneRequested) Kind() Kind { return "prune.requested" }
func (PrunePlanned) Kind() Kind   { return "prune.planned" }
func (FoldersSwept) Kind() Kind   { return "prune.swept" }

func (p PruningSwitched) Kind() Kind {
	if p.Paused {
		return "prune.paused"
	}
	return "prune.resumed"
}

func init() {
	register(PruneRequested{})
	register(PrunePlanned{})
	register(FoldersSwept{})
	register(PruningSwitched{Paused: true}, PruningSwitched{})
}
