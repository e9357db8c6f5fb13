package state_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/internal/state/statetest"
	"github.com/synvault/synvault/pkg/events"
)

// pruning has two chains of two points, a day apart, and a policy that keeps one day.
type pruning struct {
	*statetest.World
	job    events.JobID
	points []events.TaskID
}

func newPruning(t *testing.T) pruning {
	p := pruning{World: statetest.NewWorld(t)}
	p.job = p.AddJob("web", "", func(j *events.Job) { j.FullEvery, j.Retention = 1, events.Retention{Daily: 1} })
	for range 4 {
		p.Now = p.Now.AddDate(0, 0, 1)
		p.points = append(p.points, p.BackUp(p.job))
	}
	return p
}

func (p pruning) request() events.Request {
	return events.Request{ID: events.NewTaskID(), JobID: p.job, RepositoryID: statetest.Main}
}

// plan requests a prune, and returns the step with which a mover would withdraw its points.
func (p pruning) plan(request events.PruneRequested) state.Record {
	request.Request = p.request()
	p.Do(state.RequestPrune(request))
	verdicts, err := p.PlanPrune(request, p.ListedPoints(p.job, statetest.Main), p.Now)
	require.NoError(p.T, err)
	return state.Record{Payload: events.PrunePlanned{Task: events.Task{ID: request.ID, Noun: events.TaskPrune}, Points: state.Doomed(verdicts)}}
}

func (p pruning) restore(point events.TaskID) state.RequestRestore {
	return state.RequestRestore{Request: p.request(), Point: events.Point{ID: point}, Host: "kvm1"}
}

func TestAPruneWithdrawsAChainAndLeavesItsFoldersToGoNewestFirst(t *testing.T) {
	p := newPruning(t)
	p.Do(p.plan(events.PruneRequested{}))
	assert.Len(t, p.JobPoints(p.job), 2)
	var folders []events.TaskID
	for _, leftover := range p.Leftovers(statetest.Main, p.job) {
		folders = append(folders, leftover.RunID)
	}
	assert.Equal(t, []events.TaskID{p.points[1], p.points[0]}, folders)

	_, err := p.Try(p.restore(p.points[1]))
	assert.Equal(t, events.CodePointNotFound, events.CodeOf(err), "a restore that comes second is refused before any byte")
}

func TestAPlanThatIsOvertakenDeletesNothing(t *testing.T) {
	for name, overtake := range map[string]func(pruning){
		"a restore":                            func(p pruning) { p.Do(p.restore(p.points[1])) },
		"a pin":                                func(p pruning) { p.Do(state.PinPoint{PointID: p.points[0], Pinned: true}) },
		"a verification":                       func(p pruning) { p.Do(state.RequestVerify{Request: p.request()}) },
		"the switch":                           func(p pruning) { p.Do(state.SwitchPruning{Paused: true}) },
		"damage to the chain that was to stay": func(p pruning) { p.Find(p.points[2], statetest.Main, events.Damaged) },
		"a copy that wants the points": func(p pruning) {
			p.Do(state.UpdateJob{JobID: p.job, Change: func(j *events.Job) {
				j.Copy = &events.CopyPolicy{RepositoryID: statetest.Second, Retention: events.Retention{Daily: 9}}
			}})
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPruning(t)
			planned := p.plan(events.PruneRequested{})
			overtake(p)
			_, err := p.Try(planned)
			assert.Equal(t, events.CodeInUse, events.CodeOf(err))
			assert.Len(t, p.JobPoints(p.job), 4)
		})
	}
}

func TestAPointThatTheCatalogLacksDisplacesNone(t *testing.T) {
	p := newPruning(t)
	p.Do(state.ReleaseAnchor{Request: p.request()})
	p.Now = p.Now.AddDate(0, 0, 1)
	held := append(p.ListedPoints(p.job, statetest.Main), events.Point{ID: "unlisted", Sequence: 5, CreatedAt: p.Now})
	verdicts, err := p.PlanPrune(events.PruneRequested{Request: p.request()}, held, p.Now)
	require.NoError(t, err)
	assert.Equal(t, []events.TaskID{p.points[1], p.points[0]}, state.Doomed(verdicts))
}

func TestACopyIsPrunedByItsOwnPolicy(t *testing.T) {
	p := newPruning(t)
	p.Do(state.UpdateJob{JobID: p.job, Change: func(j *events.Job) {
		j.Copy = &events.CopyPolicy{RepositoryID: statetest.Second, Retention: events.Retention{Daily: 3}}
	}})
	for _, point := range p.JobPoints(p.job) {
		p.Do(state.StorePoint{Point: point.Point, Replica: events.Replica{RepositoryID: statetest.Second}, Verified: true})
	}
	for repository, doomed := range map[events.RepositoryID]int{statetest.Main: 2, statetest.Second: 0} {
		request := events.PruneRequested{JobID: p.job, RepositoryID: repository}
		verdicts, err := p.PlanPrune(request, p.ListedPoints(p.job, repository), p.Now)
		require.NoError(t, err)
		assert.Len(t, state.Doomed(verdicts), doomed, repository)
	}
}

func TestAnEditIsPreviewed(t *testing.T) {
	p := newPruning(t)
	p.Do(state.UpdateJob{JobID: p.job, Change: func(j *events.Job) { j.Retention.Daily = 7 }})
	job, err := p.Job(p.job)
	require.NoError(t, err)
	for daily, doomed := range map[int]int{3: 0, 2: 2} {
		edited := job.Job
		edited.Retention.Daily = daily
		assert.Equal(t, doomed, p.DoomedByEdit(job, edited, p.Now))
	}
}
