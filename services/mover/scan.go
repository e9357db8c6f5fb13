package mover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/synvault/synvault/internal/repository"
	"github.com/synvault/synvault/internal/stall"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// smallRequests is how many documents are asked for at once, to hide the
// distance to a bucket.
const smallRequests = 8

// scan adopts the points that the log does not know, and marks those that it
// knows as there or not. It deletes no point.
func (m *Mover) scan(ctx context.Context, repo opened) (result events.Result, err error) {
	// What is committed from here on is not expected in the listing.
	listed := map[events.JobID][]events.Point{}
	m.Log.View(func(s state.State) {
		for _, job := range s.Jobs() {
			listed[job.ID] = s.ListedPoints(job.ID, repo.settings.ID)
		}
	})
	contents, err := repo.List(ctx, "")
	if err != nil {
		return result, repo.lasting(err)
	}

	for job, points := range listed {
		unlisted := map[events.TaskID]bool{}
		for _, run := range contents[job] {
			unlisted[run] = true
		}
		for _, point := range points {
			finding := state.CheckPoint{PointID: point.ID, RepositoryID: repo.settings.ID, Condition: events.Present}
			if !unlisted[point.ID] {
				finding.Condition, finding.Problem = events.Unavailable, repository.ManifestPath(job, point.ID)+" is missing"
			}
			delete(unlisted, point.ID)
			if err := m.Log.Execute(ctx, finding); err != nil {
				return result, err
			}
		}
		contents[job] = slices.Collect(maps.Keys(unlisted))
	}
	for _, job := range slices.Sorted(maps.Keys(contents)) {
		warnings, err := m.adopt(ctx, repo, job, contents[job])
		if result.Warnings = append(result.Warnings, warnings...); err != nil {
			return result, err
		}
	}
	return result, nil
}

// adopt lists runs of one job, parents first.
func (m *Mover) adopt(ctx context.Context, repo opened, job events.JobID, runs []events.TaskID) (warnings []string, err error) {
	found, warnings, err := readPoints(ctx, repo, job, runs)
	if err != nil || len(found) == 0 {
		return warnings, repo.lasting(err)
	}
	if _, err := m.Log.Find(state.State.Job, job); err != nil {
		file, problem := repo.ReadJob(ctx, job)
		if repository.Unusable(problem) {
			// The points restore without it.
			warnings = append(warnings, fmt.Sprintf("job %s has no usable job.json: %v", job, problem))
			file = repository.JobFile{Job: state.DefaultJob("job-"+events.TaskID(job).Short(), found[0].Point.Source)}
			file.ID = job
		} else if problem != nil {
			return warnings, repo.lasting(problem)
		}
		file.RepositoryID, file.Copy = repo.settings.ID, nil
		if err := m.Log.Execute(ctx, state.AdoptJob{Job: file.Job, Installation: file.Installation}); err != nil {
			return append(warnings, fmt.Sprintf("left alone: job %s: %v", job, err)), ctx.Err()
		}
	}
	for _, point := range found {
		if err := m.Log.Execute(ctx, point); events.CodeOf(err) == events.CodeInvalid {
			warnings = append(warnings, "left alone: "+err.Error())
		} else if err != nil {
			return warnings, err
		}
		stall.Touch(ctx)
	}
	return warnings, nil
}

// readPoints returns the runs whose manifests are sound, parents first.
func readPoints(ctx context.Context, repo opened, job events.JobID, runs []events.TaskID) (found []state.StorePoint, warnings []string, err error) {
	var mu sync.Mutex
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(smallRequests)
	for _, run := range runs {
		requests.Go(func() error {
			var replica events.Replica
			manifest, err := repo.ReadManifest(ctx, job, run, "")
			if err == nil {
				replica, err = repo.Replica(ctx, repo.settings, manifest)
			}
			mu.Lock()
			defer mu.Unlock()
			if fault, isFault := errors.AsType[*repository.Fault](err); isFault {
				warnings = append(warnings, "left alone: "+fault.Problem)
				return nil
			}
			found = append(found, state.StorePoint{Point: manifest.Point(), Replica: replica})
			return err
		})
	}
	err = requests.Wait()
	slices.SortFunc(found, func(a, b state.StorePoint) int { return cmp.Compare(a.Point.Sequence, b.Point.Sequence) })
	return found, warnings, err
}
