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

	"github.com/synvault/synvault/internal/bus"
	"github.com/synvault/synvault/internal/driver"
	"github.com/synvault/synvault/internal/repository"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// maxHashers bounds the streams that one verification reads at once.
const maxHashers = 4

// verify reads points back. It goes on past damage, to find all of it.
func (m *Mover) verify(ctx context.Context, repo opened, request events.VerifyRequested) (events.Result, error) {
	points := bus.Read(m.Log, func(s state.State) []state.Point { return s.ToVerify(request) })
	var total int64
	for _, point := range points {
		replica, _ := point.Replica(repo.settings.ID)
		total += replica.Bytes
	}
	meter := m.Meter(request.ID, total)

	var problems []string
	findings := make([]events.Finding, len(points))
	for i, point := range points {
		findings[i] = events.Finding{PointID: point.ID, RepositoryID: repo.settings.ID, Condition: events.Sound}
		err := m.noteFault(ctx, repo, m.verifyPoint(ctx, repo, point.Point, meter))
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
	manifest, err := repo.ReadManifest(ctx, point.JobID, point.ID, m.digestIn(repo)(point.ID))
	if err != nil {
		return err
	}
	if point.ChainParent != "" {
		// A parent that the catalog lacks is checked by nothing else.
		_, err := bus.Query(m.Log, func(s state.State) (state.Point, error) { return s.Point(point.ChainParent) })
		if err != nil {
			if _, err := repo.ReadManifest(ctx, point.JobID, point.ChainParent, ""); err != nil {
				return err
			}
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(maxHashers, runtime.GOMAXPROCS(0)))
	for _, stream := range manifest.Streams {
		group.Go(func() error {
			watch := func(r io.Reader) io.Reader { return meter.Reader(ctx, stream.Dataset, r) }
			return repo.ReadStream(ctx, point.JobID, manifest.Link(stream), watch, func(io.Reader) error { return nil })
		})
	}
	return group.Wait()
}
