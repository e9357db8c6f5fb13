package mover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/synvault/synvault/internal/bus"
	"github.com/synvault/synvault/internal/repository"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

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
		for _, point := range points {
			finding := state.CheckPoint{PointID: point.ID, RepositoryID: repo.settings.ID, Condition: events.Present}
			if i := slices.Index(contents[job], point.ID); i >= 0 {
				contents[job] = slices.Delete(contents[job], i, i+1)
			} else {
				finding.Condition, finding.Problem = events.Unavailable, repository.ManifestPath(job, point.ID)+" is missing"
			}
			if err := m.Log.Execute(ctx, finding); err != nil {
				return result, err
			}
		}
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
	var manifests []repository.Manifest
	for _, run := range runs {
		manifest, err := repo.ReadManifest(ctx, job, run, "")
		if fault, isFault := errors.AsType[*repository.Fault](err); isFault {
			warnings = append(warnings, "left alone: "+fault.Problem)
		} else if err != nil {
			return warnings, repo.lasting(err)
		} else {
			manifests = append(manifests, manifest)
		}
	}
	if len(manifests) == 0 {
		return warnings, nil
	}
	slices.SortFunc(manifests, func(a, b repository.Manifest) int { return cmp.Compare(a.Sequence, b.Sequence) })

	if _, err := bus.Query(m.Log, func(s state.State) (state.Job, error) { return s.Job(job) }); err != nil {
		found, problem := repo.ReadJob(ctx, job)
		if problem != nil {
			// The points restore without it.
			warnings = append(warnings, fmt.Sprintf("job %s has no usable job.json: %v", job, problem))
			found = repository.JobFile{Job: state.DefaultJob("job-"+events.TaskID(job).Short(), manifests[0].Source)}
			found.ID = job
		}
		found.RepositoryID, found.Copy = repo.settings.ID, nil
		if err := m.Log.Execute(ctx, state.AdoptJob{Job: found.Job, Installation: found.Installation}); err != nil {
			return append(warnings, fmt.Sprintf("left alone: job %s: %v", job, err)), ctx.Err()
		}
	}
	for _, manifest := range manifests {
		replica, err := repo.Replica(ctx, repo.settings, manifest)
		if err == nil {
			err = m.Log.Execute(ctx, state.StorePoint{Point: manifest.Point(), Replica: replica})
		}
		if err != nil {
			return warnings, repo.lasting(err)
		}
	}
	return warnings, nil
}

// takeOver makes this installation the owner of every job with points here.
func (m *Mover) takeOver(ctx context.Context, repo opened) (events.Result, error) {
	result, err := m.scan(ctx, repo)
	if err != nil {
		return result, err
	}
	self := bus.Read(m.Log, state.State.Installation).ID
	for _, job := range bus.Read(m.Log, state.State.Jobs) {
		if len(bus.Read(m.Log, func(s state.State) []events.Point { return s.ListedPoints(job.ID, repo.settings.ID) })) == 0 {
			continue
		}
		if err := repo.WriteJob(ctx, self, job.Job); err != nil {
			return result, repo.lasting(err)
		}
		if err := m.Log.Execute(ctx, state.AdoptJob{Job: job.Job, Installation: self}); err != nil {
			return result, err
		}
	}
	return result, nil
}
