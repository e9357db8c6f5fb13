package state

import (
	"cmp"
	"slices"
	"time"

	"github.com/synvault/synvault/pkg/events"
)

// Leftover is a run's folder that the log allows a mover to remove.
type Leftover struct {
	RepositoryID events.RepositoryID
	JobID        events.JobID
	RunID        events.TaskID
	// Pruned is set for a point that was deleted on purpose. Any other
	// leftover is removed only if it has no manifest.
	Pruned bool `json:",omitempty"`
	// Sequence is the pruned point's.
	Sequence int64 `json:",omitempty"`
}

const leftovers table[Leftover] = "leftover/"

func leftoverKey(repository events.RepositoryID, job events.JobID, run events.TaskID) string {
	return string(repository) + "/" + string(job) + "/" + string(run)
}

// Leftovers lists a job's leftovers in the order to remove them, newest first.
func (s State) Leftovers(repository events.RepositoryID, job events.JobID) []Leftover {
	all := leftovers.list(s, leftoverKey(repository, job, ""))
	slices.SortStableFunc(all, func(a, b Leftover) int { return cmp.Compare(b.Sequence, a.Sequence) })
	return all
}

// RepositoriesToPrune lists those that hold points or leftovers of a job.
func (s State) RepositoriesToPrune(job events.JobID) []events.RepositoryID {
	ids := s.RepositoriesOf(job)
	for _, repository := range s.Repositories() {
		if !slices.Contains(ids, repository.ID) && len(s.Leftovers(repository.ID, job)) > 0 {
			ids = append(ids, repository.ID)
		}
	}
	return ids
}

func (s State) leave(leftover Leftover) {
	key := leftoverKey(leftover.RepositoryID, leftover.JobID, leftover.RunID)
	if known, _ := leftovers.get(s, key); !known.Pruned {
		leftovers.put(s, key, leftover)
	}
}

// RecordSweep records that leftovers are gone.
type RecordSweep events.FoldersSwept

func (c RecordSweep) decide(State, time.Time) (*events.Event, error) {
	if len(c.Runs) == 0 {
		return done()
	}
	return emit(events.AnyHost, c.JobID, events.FoldersSwept(c))
}
