package app

import (
	"context"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/zfs"
)

// answerLimit is how long a list waits for one host, which may have just died.
const answerLimit = 20 * time.Second

// Source is something on a host that a job could back up.
type Source struct {
	Kind    events.SourceKind `json:"kind" enum:"vm,zfs,cluster,cmd"`
	Name    string            `json:"name"`
	Host    events.Host       `json:"host"`
	State   string            `json:"state,omitempty" doc:"A VM's"`
	Jobs    []string          `json:"jobs" nullable:"false"`
	Problem string            `json:"problem,omitempty" doc:"Why a backup of all of it would fail"`
}

// Sources is what the hosts have.
type Sources struct {
	Items      []Source     `json:"items" nullable:"false"`
	Unanswered []Unanswered `json:"unanswered,omitempty"`
}

// Unanswered says why a host listed no sources of a kind.
type Unanswered struct {
	Kind    events.SourceKind `json:"kind"`
	Host    events.Host       `json:"host"`
	Problem string            `json:"problem"`
}

// SourceFilter is the input of [App.ListSources].
type SourceFilter struct {
	Kind events.SourceKind `query:"kind" enum:"vm,zfs,cluster,cmd"`
	Host events.Host       `query:"host"`
}

// ListSources asks the hosts that are up what they have.
func (a *App) ListSources(ctx context.Context, filter SourceFilter) (Sources, error) {
	var questions []events.Source
	for _, kind := range []events.SourceKind{events.SourceVM, events.SourceZFS, events.SourceCluster, events.SourceCommand} {
		for _, host := range a.hostsOffering(state.ServiceFor(kind, events.Runner)) {
			if matches(filter.Kind, kind) && matches(filter.Host, host) {
				questions = append(questions, events.Source{Kind: kind, Host: host})
			}
		}
	}
	patience, cancel := context.WithTimeoutCause(ctx, answerLimit, fmt.Errorf("no answer in %s", answerLimit))
	defer cancel()
	list, jobs := Sources{Items: []Source{}}, a.Log.Read(state.State.OwnJobs)
	for _, answer := range a.inventories(patience, questions) {
		if answer.err != nil {
			list.Unanswered = append(list.Unanswered, Unanswered{Kind: answer.question.Kind, Host: answer.question.Host, Problem: answer.err.Error()})
		}
		for _, found := range answer.found {
			list.Items = append(list.Items, showSource(jobs, found))
		}
	}
	return list, ctx.Err()
}

func showSource(jobs []state.Job, found events.Found) Source {
	shown := Source{Kind: found.Source.Kind, Name: found.Source.Name, Host: found.Source.Host, State: found.State, Jobs: []string{}, Problem: found.Problem}
	for _, job := range jobs {
		if job.Source.Same(found.Source) {
			shown.Jobs = append(shown.Jobs, job.Name)
		}
	}
	return shown
}

// NameForJob returns a name for a job of the source that no job has.
func (a *App) NameForJob(source Source) string {
	return a.Log.Read(func(s state.State) string { return freeName(source.Name, s.NameTaken) })
}

// Pool is a ZFS pool on a host.
type Pool struct {
	Host events.Host
	Name string
	// Problem says why the pool cannot be used.
	Problem string
}

// Pools lists the pools among the sources, for use by a service on their hosts.
func (a *App) Pools(sources Sources, service events.Service) []Pool {
	var pools []Pool
	hosts := a.hostsOffering(service)
	for _, source := range sources.Items {
		if source.Kind != events.SourceZFS || source.Name != zfs.Pool(source.Name) {
			continue
		}
		pool := Pool{Host: source.Host, Name: source.Name}
		if !slices.Contains(hosts, pool.Host) {
			pool.Problem = fmt.Sprintf("no %s is running on its host", service)
		}
		pools = append(pools, pool)
	}
	return pools
}

// NameForRestore returns the first <name>-restored-<n> that no source has, in any pool.
func (s Sources) NameForRestore(original events.Source) string {
	base := freeName(path.Base(original.Name), func(string) bool { return false })
	for n := 1; ; n++ {
		name := fmt.Sprintf("%s-restored-%d", base, n)
		if !slices.ContainsFunc(s.Items, func(other Source) bool { return path.Base(other.Name) == name }) {
			return name
		}
	}
}
