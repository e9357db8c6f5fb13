package state

import (
	"cmp"
	"slices"
	"time"

	"github.com/synvault/synvault/pkg/events"
)

// Repository is a repository and what is known of its contents.
type Repository struct {
	events.Repository
	CreatedAt time.Time
	ScannedAt time.Time `json:",omitzero"`
	// Problem says why the repository was unavailable when last tried.
	Problem   string `json:",omitempty"`
	UsedBytes int64
	Points    int
}

// Usage is how much a repository held at the end of a day.
type Usage struct {
	Day   time.Time
	Bytes int64
}

const (
	repositories table[Repository] = "repository/"
	usage        table[Usage]      = "usage/"
)

// Repository returns the repository with the given id.
func (s State) Repository(id events.RepositoryID) (Repository, error) {
	repository, found := repositories.get(s, string(id))
	if !found {
		return Repository{}, events.Errorf(events.CodeRepositoryNotFound,
			"there is no repository %q; `synvault repo list` shows them", id)
	}
	return repository, nil
}

// FindRepository returns the repository with the given name or id.
func (s State) FindRepository(ref string) (Repository, error) {
	for _, repository := range repositories.list(s, "") {
		if repository.Name == ref {
			return repository, nil
		}
	}
	return s.Repository(events.RepositoryID(ref))
}

// Repositories lists the repositories by name.
func (s State) Repositories() []Repository {
	all := repositories.list(s, "")
	slices.SortFunc(all, func(a, b Repository) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

// Usage returns a repository's size on each day that it changed, oldest first.
func (s State) Usage(id events.RepositoryID) []Usage { return usage.list(s, string(id)+"/") }

// ServedBy reports whether a mover on the host may open the repository.
func ServedBy(pinned, host events.Host) bool { return pinned == events.AnyHost || pinned == host }

// OverLimit reports whether the repository holds more than its operator wanted.
func (r Repository) OverLimit() bool { return r.CapacityLimit > 0 && r.UsedBytes > r.CapacityLimit }

func (r Repository) writable() error {
	if r.ReadOnly {
		return events.Errorf(events.CodeReadOnly, "repository %s is read-only", r.Name)
	}
	return nil
}

func (s State) writableRepository(id events.RepositoryID) (Repository, error) {
	repository, err := s.Repository(id)
	if err != nil {
		return Repository{}, err
	}
	return repository, repository.writable()
}

func (s State) saveRepository(settings events.Repository, now time.Time) {
	repository, found := repositories.get(s, string(settings.ID))
	if !found {
		repository.CreatedAt = now
	}
	repository.Repository, repository.Problem = settings, ""
	repositories.put(s, string(settings.ID), repository)
}

// account adds to what a repository holds; a deletion adds negative amounts.
func (s State) account(id events.RepositoryID, bytes int64, count int, now time.Time) {
	repositories.update(s, string(id), func(r *Repository) {
		r.UsedBytes += bytes
		r.Points += count
		day := now.Truncate(24 * time.Hour)
		usage.put(s, string(id)+"/"+ordinal(day.Unix()), Usage{Day: day, Bytes: r.UsedBytes})
	})
}

func (s State) removeRepository(id events.RepositoryID) {
	repositories.delete(s, string(id))
	usage.clear(s, string(id)+"/")
	leftovers.clear(s, string(id)+"/")
	for _, job := range s.Jobs() {
		for _, point := range s.JobPoints(job.ID) {
			s.dropReplica(point, id, time.Time{})
		}
		if !s.Owns(job) && s.mustJob(job.ID).Points == 0 {
			s.forgetJob(job)
		}
	}
}
