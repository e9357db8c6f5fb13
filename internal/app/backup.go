package app

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/synvault/synvault/internal/location"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// Backup is a source to back up to a place.
type Backup struct {
	Source      string                `json:"source" example:"zfs:tank/data"`
	To          string                `json:"to" doc:"A location, or a repository's name"`
	Credentials *location.Credentials `json:"credentials,omitempty" writeOnly:"true"`
	Full        bool                  `json:"full,omitempty" doc:"Start a new chain"`
}

// BackupInput is the input of [App.BackUp].
type BackupInput struct{ Body Backup }

// BackUp adds the repository and the job if they are new, and requests a run.
func (a *App) BackUp(ctx context.Context, input BackupInput) (Task, error) {
	job, err := a.provision(ctx, input.Body)
	if err != nil {
		return Task{}, err
	}
	return a.RunJob(ctx, RunJobInput{ID: string(job), Full: input.Body.Full})
}

func (a *App) provision(ctx context.Context, backup Backup) (events.JobID, error) {
	a.provisioning.Lock()
	defer a.provisioning.Unlock()

	source, err := events.ParseSource(backup.Source)
	if err != nil {
		return "", err
	}
	repository, err := a.destination(backup)
	if err != nil {
		return "", err
	}
	// A mistyped source adds no repository.
	if source, err = a.inspect(ctx, source); err != nil {
		return "", err
	}
	if repository.ID == "" {
		added, err := a.attach(ctx, state.AttachRepository{Repository: repository, Mode: events.AttachEither})
		if err != nil {
			return "", err
		}
		repository.ID = added.ID
	}

	wanted := state.DefaultJob("", source)
	wanted.RepositoryID = repository.ID
	a.Log.View(func(s state.State) {
		for _, job := range s.OwnJobs() {
			if job.RepositoryID == repository.ID && job.Source.Same(source) {
				wanted.ID = job.ID
				return
			}
		}
		wanted.Name = freeName(source.Name, s.NameTaken)
	})
	if wanted.ID != "" {
		return wanted.ID, nil
	}
	job, err := a.addJob(ctx, wanted)
	return job.ID, err
}

// destination returns the repository that a backup names. It has no id if it has
// yet to be added.
func (a *App) destination(backup Backup) (events.Repository, error) {
	if named, err := a.findRepository(backup.To); err == nil {
		return named.Repository, nil
	}
	var wanted events.Repository
	if err := a.configure(&wanted, RepositorySettings{Location: &backup.To, Credentials: backup.Credentials}); err != nil {
		return wanted, err
	}
	known := a.Log.Read(state.State.Repositories)
	for _, other := range known {
		if other.Location == wanted.Location && other.Host == wanted.Host {
			return other.Repository, nil
		}
	}
	place, _, _ := strings.Cut(wanted.Location, "?")
	wanted.Name = freeName(path.Base(place), func(name string) bool {
		return slices.ContainsFunc(known, func(other state.Repository) bool { return other.Name == name })
	})
	return wanted, nil
}

var notInNames = regexp.MustCompile(`[^\pL\pM\pN._-]+`)

// freeName makes a valid name that is not taken out of any text.
func freeName(text string, taken func(string) bool) string {
	const longest = 90
	runes := []rune(notInNames.ReplaceAllString(text, "-"))
	base := cmp.Or(strings.Trim(string(runes[:min(len(runes), longest)]), "._-"), "backup")
	name := base
	for n := 2; taken(name); n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	return name
}
