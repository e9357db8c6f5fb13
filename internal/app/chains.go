package app

import (
	"context"
	"slices"
	"time"

	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// Chain is a full backup with its incrementals, in one repository.
type Chain struct {
	Repository string        `json:"repository"`
	Keep       bool          `json:"keep" doc:"Whether a prune would keep it now"`
	SizeBytes  int64         `json:"size_bytes"`
	Points     []ChainMember `json:"points" doc:"Oldest first"`
}

// ChainMember is a point with what retention makes of it.
type ChainMember struct {
	ID         events.TaskID     `json:"id"`
	BackupType events.BackupType `json:"backup_type" enum:"full,incremental"`
	CreatedAt  time.Time         `json:"created_at"`
	Status     string            `json:"status" enum:"stored,damaged,unavailable"`
	Reason     string            `json:"reason" doc:"Why it stays or goes"`
}

// ListChains lists a job's chains by repository, newest first. It asks no
// mover, so a prune may still find a reason to keep more.
func (a *App) ListChains(_ context.Context, ref Ref) ([]Chain, error) {
	return a.Log.Query(func(s state.State) ([]Chain, error) {
		job, err := s.FindJob(ref.ID)
		if err != nil {
			return nil, err
		}
		all := []Chain{}
		for _, repository := range s.RepositoriesOf(job.ID) {
			more, err := chains(s, job.ID, repository, time.Now())
			if err != nil {
				return nil, err
			}
			all = append(all, more...)
		}
		return all, nil
	})
}

func chains(s state.State, job events.JobID, repository events.RepositoryID, now time.Time) ([]Chain, error) {
	prune := events.PruneRequested{JobID: job, RepositoryID: repository}
	verdicts, err := s.PlanPrune(prune, s.ListedPoints(job, repository), now)
	var found []Chain
	chainOf := map[events.TaskID]int{}
	for _, verdict := range slices.Backward(verdicts) {
		point, _ := s.Point(verdict.PointID) // it was just listed
		replica, _ := point.Replica(repository)
		stored := showReplica(s, replica)
		i, continues := chainOf[point.ChainParent]
		if !continues {
			i, found = len(found), append(found, Chain{Repository: stored.Repository, Keep: verdict.Keep})
		}
		chainOf[point.ID] = i
		found[i].SizeBytes += stored.SizeBytes
		found[i].Points = append(found[i].Points, ChainMember{
			ID: point.ID, BackupType: point.BackupType, CreatedAt: point.CreatedAt, Status: stored.Status, Reason: verdict.Reason,
		})
	}
	slices.Reverse(found)
	return found, err
}
