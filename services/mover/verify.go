package mover

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/synvault/synvault/internal/driver"
	"github.com/synvault/synvault/internal/repository"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/sendstream"
)

// maxHashers bounds the streams that one verification reads at once.
const maxHashers = 4

// verify reads points back. It goes on past damage, to find all of it.
func (m *Mover) verify(ctx context.Context, repo opened, request events.VerifyRequested) (events.Result, error) {
	points := m.Log.Read(func(s state.State) []state.Point { return s.ToVerify(request) })
	var total int64
	for _, point := range points {
		replica, _ := point.Replica(repo.settings.ID)
		total += replica.Bytes
	}
	meter := m.Meter(request.ID, total)

	var problems, warnings []string
	findings := make([]events.Finding, len(points))
	for i, point := range points {
		findings[i] = events.Finding{PointID: point.ID, RepositoryID: repo.settings.ID, Condition: events.Sound}
		opaque, err := m.readBack(ctx, repo, point.Point, meter)
		warnings, err = append(warnings, opaque...), m.noteFault(ctx, repo, err)
		if fault, isFault := errors.AsType[*repository.Fault](err); isFault {
			findings[i].Condition, findings[i].Problem = fault.Condition, fault.Problem
			problems = append(problems, fault.Problem)
			continue
		}
		if err == nil {
			err = m.Log.Execute(ctx, state.CheckPoint(findings[i]))
		}
		if err != nil {
			return events.Result{}, fmt.Errorf("verify point %s: %w", point.ID.Short(), err)
		}
	}

	// A point whose own files are sound still fails with those that it builds on.
	m.Log.View(func(s state.State) {
		for i, finding := range findings {
			point, _ := s.Point(finding.PointID)
			if replica, _ := point.Replica(repo.settings.ID); finding.Problem == "" && replica.Problem() != "" {
				findings[i].Condition, findings[i].Problem = events.Damaged, replica.Problem()
				problems = append(problems, replica.Problem())
			}
		}
	})
	result := events.Result{Bytes: meter.Bytes(), Findings: findings}
	if len(warnings) > 0 {
		result.Warnings = []string{"only the SHA-256 was checked of " + summarize(warnings)}
	}
	if len(problems) > 0 {
		return result, events.Errorf(events.CodeDamaged, "%d of %d points in repository %s would not restore: %s",
			len(problems), len(points), repo.settings.Name, summarize(problems))
	}
	return result, nil
}

// summarize joins the first few different problems.
func summarize(problems []string) string {
	const most = 10
	slices.Sort(problems)
	problems = slices.Compact(problems)
	if len(problems) > most {
		problems = append(problems[:most], "and more")
	}
	return strings.Join(problems, "; ")
}

// verifyPoint reads one point's own files.
func (m *Mover) verifyPoint(ctx context.Context, repo opened, point events.Point, meter *driver.Meter) error {
	_, err := m.readBack(ctx, repo, point, meter)
	return err
}

// readBack is [Mover.verifyPoint], and also returns the files that have the
// right digest but are of a kind that it cannot look into.
func (m *Mover) readBack(ctx context.Context, repo opened, point events.Point, meter *driver.Meter) (opaque []string, err error) {
	manifest, err := m.readManifest(ctx, repo, point.JobID, point.ID)
	if err == nil {
		err = m.verifyParent(ctx, repo, manifest)
	}
	if err != nil {
		return nil, err
	}
	opaque = make([]string, len(manifest.Streams))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(maxHashers, runtime.NumCPU()))
	for i, stream := range manifest.Streams {
		group.Go(func() error {
			watch := func(r io.Reader) io.Reader { return meter.Reader(ctx, stream.Dataset, r) }
			err := repo.VerifyStream(ctx, point.JobID, manifest.Link(stream), watch)
			if errors.Is(err, sendstream.ErrUnsupported) {
				opaque[i], err = err.Error(), nil
			}
			return err
		})
	}
	err = group.Wait()
	return slices.DeleteFunc(opaque, func(why string) bool { return why == "" }), err
}

// verifyParent checks that a point's parent holds the base of each incremental.
func (m *Mover) verifyParent(ctx context.Context, repo opened, manifest repository.Manifest) error {
	if manifest.ChainParent == "" {
		return manifest.CheckBases(repository.Manifest{})
	}
	parent, err := m.readManifest(ctx, repo, manifest.JobID, manifest.ChainParent)
	if err == nil {
		return manifest.CheckBases(parent)
	}
	// A parent that the catalog lists answers for its own faults.
	_, unlisted := m.Log.Find(state.State.Point, manifest.ChainParent)
	if _, isFault := errors.AsType[*repository.Fault](err); isFault && unlisted == nil {
		return nil
	}
	return err
}
