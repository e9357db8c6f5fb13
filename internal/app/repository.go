package app

import (
	"context"
	"fmt"
	"time"

	"github.com/synvault/synvault/internal/human"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// Repository is a place for restore points.
type Repository struct {
	ID                 events.RepositoryID   `json:"id"`
	Name               string                `json:"name"`
	Kind               events.RepositoryKind `json:"kind" enum:"directory,nfs,s3,zfs,peer"`
	Connection         Connection            `json:"connection"`
	SecretRef          string                `json:"secret_ref" doc:"Empty unless sealed credentials are stored"`
	Status             string                `json:"status" enum:"available,unavailable"`
	Problem            string                `json:"problem,omitempty"`
	Locked             bool                  `json:"locked" doc:"Object Lock is confirmed and a retention applies"`
	LockDays           int                   `json:"lock_days"`
	ReadOnly           bool                  `json:"read_only"`
	Compressed         bool                  `json:"compressed"`
	Recipients         []string              `json:"recipients,omitempty" doc:"The age public keys that new points are encrypted to"`
	Points             int                   `json:"restore_points"`
	UsedBytes          int64                 `json:"used_bytes"`
	CapacityLimitBytes int64                 `json:"capacity_limit_bytes"`
	BandwidthLimitBPS  int64                 `json:"bandwidth_limit_bps" doc:"Bytes a second for each mover; 0 is no limit"`
	CreatedAt          time.Time             `json:"created_at"`
	Warnings           []string              `json:"warnings,omitempty"`
}

// Connection says where a repository is.
type Connection struct {
	Location string      `json:"location"`
	Host     events.Host `json:"host" doc:"The host whose movers open it, or any"`
	Path     string      `json:"path,omitempty"`
}

func showRepository(r state.Repository) Repository {
	shown := Repository{
		ID: r.ID, Name: r.Name, Kind: r.Kind, Connection: Connection{Location: r.Location, Host: r.Host, Path: r.Path},
		Status: "available", Problem: r.Problem, Locked: r.Locked, LockDays: r.LockDays, ReadOnly: r.ReadOnly,
		Compressed: r.Encoding.Compressed, Recipients: r.Encoding.Recipients, Points: r.Points, UsedBytes: r.UsedBytes,
		CapacityLimitBytes: r.CapacityLimit, BandwidthLimitBPS: r.BytesPerSecond, CreatedAt: r.CreatedAt,
	}
	if len(r.SealedSecret) > 0 {
		shown.SecretRef = "sealed:" + string(r.ID)
	}
	if r.Problem != "" {
		shown.Status = "unavailable"
	}
	if r.OverLimit() {
		shown.Warnings = []string{fmt.Sprintf("repository %s is over its limit of %s", r.Name, human.Size(r.CapacityLimit))}
	}
	return shown
}

func (a *App) findRepository(ref string) (state.Repository, error) {
	return a.Log.Find(state.State.FindRepository, ref)
}

// ListRepositories lists the repositories by name.
func (a *App) ListRepositories(_ context.Context, paging Paging) (Page[Repository], error) {
	byName := func(yield func(state.Cursor, state.Repository) bool) {
		for _, repository := range a.Log.Read(state.State.Repositories) {
			if !yield(state.Cursor(repository.Name), repository) {
				return
			}
		}
	}
	return paginate(byName, paging, func(r state.Repository) bool { return r.Name > paging.After }, showRepository), nil
}

// GetRepository returns a repository.
func (a *App) GetRepository(_ context.Context, ref Ref) (Repository, error) {
	repository, err := a.findRepository(ref.ID)
	return showRepository(repository), err
}

// RemoveRepository forgets a repository. Its files stay.
func (a *App) RemoveRepository(ctx context.Context, ref Ref) (Repository, error) {
	repository, err := a.findRepository(ref.ID)
	if err == nil {
		err = a.Log.Execute(ctx, state.RemoveRepository{RepositoryID: repository.ID})
	}
	return showRepository(repository), err
}

// TestRepository has a mover write, read back and delete a test object.
func (a *App) TestRepository(ctx context.Context, ref Ref) (Repository, error) {
	repository, err := a.findRepository(ref.ID)
	if err != nil {
		return Repository{}, err
	}
	return a.probe(ctx, repository)
}

func (a *App) probe(ctx context.Context, repository state.Repository) (Repository, error) {
	probe := request("", "")
	result, err := a.ask(ctx, probe.ID, state.ProbeRepository{Request: probe, Repository: repository.Repository})
	shown := showRepository(repository)
	shown.Status, shown.Problem, shown.Warnings = "available", "", append(shown.Warnings, result.Warnings...)
	return shown, err
}

// ScanRepository has a mover compare a repository with the catalog.
func (a *App) ScanRepository(ctx context.Context, ref Ref) (Repository, error) {
	return a.askOf(ctx, ref, func(r events.Request) state.Command { return state.ScanRepository{Request: r} })
}

// TakeOverRepository makes this installation the owner of a repository's jobs.
func (a *App) TakeOverRepository(ctx context.Context, ref Ref) (Repository, error) {
	return a.askOf(ctx, ref, func(r events.Request) state.Command { return state.TakeOverRepository{Request: r} })
}

// askOf waits for a task on a repository, and returns the repository as it then is.
func (a *App) askOf(ctx context.Context, ref Ref, command func(events.Request) state.Command) (Repository, error) {
	repository, err := a.findRepository(ref.ID)
	if err != nil {
		return Repository{}, err
	}
	task := request("", repository.ID)
	result, err := a.ask(ctx, task.ID, command(task))
	if err != nil {
		return Repository{}, err
	}
	shown, err := a.GetRepository(ctx, ref)
	shown.Warnings = append(shown.Warnings, result.Warnings...)
	return shown, err
}

// SyncRepository scans a repository, and returns the tasks that then bring it
// in step with its jobs' other repositories.
func (a *App) SyncRepository(ctx context.Context, ref Ref) (Page[Task], error) {
	tasks := Page[Task]{Items: []Task{}}
	repository, err := a.ScanRepository(ctx, ref)
	if err != nil {
		return tasks, err
	}
	for job, underWay := range a.Log.Read(func(s state.State) map[events.JobID]events.TaskID { return s.Copiers(repository.ID) }) {
		id := underWay
		if id == "" {
			id = events.NewTaskID()
			requested, err := a.Log.Decide(ctx, state.RequestCopy{ID: id, JobID: job, Initiator: events.ByPerson})
			if err != nil {
				return tasks, err
			} else if requested == nil {
				continue
			}
		}
		task, err := a.GetTask(ctx, TaskQuery{ID: string(id)})
		if err != nil {
			return tasks, err
		}
		tasks.Items = append(tasks.Items, task)
	}
	return tasks, nil
}
