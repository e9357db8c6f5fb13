// Package app is the application layer: the defaults, validation and look-ups
// that the API and the console share. Its inputs and resources are the API's.
package app

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/synvault/synvault/internal/bus"
	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/download"
	"github.com/synvault/synvault/internal/source"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// App is the application, as one catalog serves it.
type App struct {
	Log    *bus.Log
	Pulse  *bus.Pulse
	Worker events.Worker
	Desk   *download.Desk
	// Formats write each kind of point as one file.
	Formats map[events.SourceKind]source.Format
	// Scratch is a folder for their temporary files.
	Scratch string
	// Config is the catalog's own, from which a new host's is made.
	Config config.Config

	// provisioning lets two first backups to one place share what the first adds.
	provisioning sync.Mutex
	roster       roster
}

// None is the input of an operation that takes none.
type None struct{}

// Ref is the input of an operation on one thing.
type Ref struct {
	ID string `path:"id" doc:"An id or, for jobs and repositories, a name"`
}

// Paging is the input of a list.
type Paging struct {
	Limit int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
	After string `query:"after" doc:"The next field of the page before"`
}

// Page is a stretch of a list.
type Page[Item any] struct {
	Items []Item `json:"items" nullable:"false"`
	Next  string `json:"next,omitempty" doc:"Present if there are more items"`
}

const defaultLimit = 100

// paginate shows the rows that keep accepts, up to a page of them.
func paginate[Row, Item any](rows iter.Seq2[state.Cursor, Row], paging Paging, keep func(Row) bool, show func(Row) Item) Page[Item] {
	page, last := Page[Item]{Items: []Item{}}, state.Cursor("")
	for cursor, row := range rows {
		if !keep(row) {
			continue
		}
		if len(page.Items) == cmp.Or(paging.Limit, defaultLimit) {
			page.Next = string(last)
			break
		}
		page.Items, last = append(page.Items, show(row)), cursor
	}
	return page
}

// request starts a task that a person asked for.
func request(job events.JobID, repository events.RepositoryID) events.Request {
	return events.Request{ID: events.NewTaskID(), JobID: job, RepositoryID: repository, Initiator: events.ByPerson}
}

// start executes a command that requests a task, and returns the task.
func (a *App) start(ctx context.Context, id events.TaskID, command state.Command) (Task, error) {
	if err := a.Log.Execute(ctx, command); err != nil {
		return Task{}, err
	}
	return a.GetTask(ctx, TaskQuery{ID: string(id)})
}

// ask executes a command that requests a task, and waits for the task to succeed.
func (a *App) ask(ctx context.Context, id events.TaskID, command state.Command) (events.Result, error) {
	if err := a.Log.Execute(ctx, command); err != nil {
		return events.Result{}, err
	}
	return a.await(ctx, id)
}

func (a *App) await(ctx context.Context, id events.TaskID) (events.Result, error) {
	task, err := a.Log.AwaitTask(ctx, id, func(t state.Task) bool { return !t.State.Active() })
	if err == nil {
		err = failure(task.State, task.Error)
	}
	return task.Result, err
}

// failure returns why a task that has ended did not succeed, or nil.
func failure(ended events.TaskState, cause *events.Error) error {
	switch {
	case cause != nil:
		return cause
	case ended == events.Cancelled:
		return events.Errorf(events.CodeInterrupted, "cancelled")
	}
	return nil
}

// hostFor returns the host to run a service's task on: the one named, else the
// first that is up among those preferred and the catalog's own, else the only one.
func (a *App) hostFor(service events.Service, named events.Host, preferred ...events.Host) (events.Host, error) {
	hosts := a.hostsOffering(service)
	if named != "" {
		if !slices.Contains(hosts, named) {
			return "", events.Errorf(events.CodeUnavailable, "no %s is running on host %q; these hosts have one: %v", service, named, hosts)
		}
		return named, nil
	}
	for _, host := range append(preferred, a.Worker.Host) {
		if slices.Contains(hosts, host) {
			return host, nil
		}
	}
	switch len(hosts) {
	case 0:
		return "", events.Errorf(events.CodeUnavailable, "no %s is running on any host", service)
	case 1:
		return hosts[0], nil
	}
	return "", events.Errorf(events.CodeInvalid, "say which of the hosts %v is meant", hosts)
}

func (a *App) hostsOffering(service events.Service) []events.Host {
	var hosts []events.Host
	for _, heartbeat := range a.Pulse.Offering(service) {
		hosts = append(hosts, heartbeat.Worker.Host)
	}
	return slices.Compact(hosts)
}

// set overwrites a setting if the user gave it.
func set[T any](setting *T, given *T) {
	if given != nil {
		*setting = *given
	}
}
