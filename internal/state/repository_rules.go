package state

import (
	"time"

	"github.com/synvault/synvault/pkg/events"
)

// MaxLockDays is the longest retention that S3 takes.
const MaxLockDays = 36_500

// AttachRepository asks for a repository to be added or edited.
type AttachRepository events.AttachRequested

func (c AttachRepository) decide(s State, _ time.Time) (*events.Event, error) {
	repository := &c.Repository
	if c.Mode != events.AttachEdit {
		if err := checkName("repository", repository.Name); err != nil {
			return nil, err
		}
		repository.ID = events.RepositoryID(s.derivedID("repository", repository.Name, 0))
	}
	switch {
	case repository.LockDays < 0 || repository.CapacityLimit < 0 || repository.BytesPerSecond < 0:
		return refuse(events.CodeInvalid, "lock days, capacity and bandwidth cannot be negative")
	case repository.LockDays > MaxLockDays:
		return refuse(events.CodeInvalid, "a lock cannot be undone, so it lasts %d days at most", MaxLockDays)
	case repository.LockDays > 0 && repository.Kind != events.RepositoryS3:
		return refuse(events.CodeInvalid, "only an S3 bucket with Object Lock can lock its objects")
	case repository.ReadOnly && c.Mode != events.AttachExisting && c.Mode != events.AttachEdit:
		return refuse(events.CodeInvalid, "only an existing repository can be added read-only")
	}
	if err := s.checkPlace(*repository, c.Mode); err != nil {
		return nil, err
	}
	c.RepositoryID = repository.ID
	return emit(events.AnyHost, repository.ID, events.AttachRequested(c))
}

// checkPlace keeps names, locations and identities unique.
func (s State) checkPlace(wanted events.Repository, mode events.AttachMode) error {
	for _, other := range s.Repositories() {
		switch {
		case other.ID == wanted.ID && mode == events.AttachEdit:
		case other.ID == wanted.ID:
			return events.Errorf(events.CodeNameTaken, "there is already a repository named %s, at %s", other.Name, other.Location)
		case other.Identity == wanted.Identity, other.Location == wanted.Location && other.Host == wanted.Host:
			return events.Errorf(events.CodeNameTaken, "%s is already added, as repository %s", wanted.Location, other.Name)
		}
	}
	if mode == events.AttachEdit {
		_, err := s.Repository(wanted.ID)
		return err
	}
	return nil
}

// SaveRepository records a repository that a mover has attached.
type SaveRepository struct {
	Repository events.Repository
	Mode       events.AttachMode
}

func (c SaveRepository) decide(s State, _ time.Time) (*events.Event, error) {
	known, err := s.Repository(c.Repository.ID)
	if err == nil && c.Mode != events.AttachEdit && known.Identity == c.Repository.Identity {
		return done()
	}
	if err := s.checkPlace(c.Repository, c.Mode); err != nil {
		return nil, err
	}
	return emit(events.AnyHost, c.Repository.ID, events.RepositorySaved{Repository: c.Repository})
}

// ObserveRepository records that a repository could or could not be opened.
type ObserveRepository events.RepositoryObserved

func (c ObserveRepository) decide(s State, _ time.Time) (*events.Event, error) {
	known, found := repositories.get(s, string(c.RepositoryID))
	if !found || (known.Problem == "") == (c.Problem == "") {
		return done()
	}
	return emit(events.AnyHost, c.RepositoryID, events.RepositoryObserved(c))
}

// RemoveRepository forgets a repository that nothing uses.
type RemoveRepository events.RepositoryRemoved

func (c RemoveRepository) decide(s State, _ time.Time) (*events.Event, error) {
	repository, err := s.Repository(c.RepositoryID)
	if err != nil {
		return nil, err
	}
	for _, job := range s.OwnJobs() {
		if job.uses(repository.ID) {
			return refuse(events.CodeInUse, "job %s uses repository %s; edit or delete the job first", job.Name, repository.Name)
		}
	}
	for _, task := range s.OpenTasks() {
		if task.RepositoryID == repository.ID && task.State.Active() {
			return refuse(events.CodeInUse, "a %s is using repository %s", task.Noun, repository.Name)
		}
	}
	return emit(events.AnyHost, repository.ID, events.RepositoryRemoved(c))
}

// ProbeRepository asks for a connection test.
type ProbeRepository events.ProbeRequested

func (c ProbeRepository) decide(State, time.Time) (*events.Event, error) {
	c.RepositoryID = c.Repository.ID
	if c.RepositoryID == "" {
		return emit(events.AnyHost, events.Installation, events.ProbeRequested(c))
	}
	return emit(events.AnyHost, c.RepositoryID, events.ProbeRequested(c))
}

// ScanRepository asks for a repository to be compared with the log.
type ScanRepository events.ScanRequested

func (c ScanRepository) decide(s State, _ time.Time) (*events.Event, error) {
	if _, err := s.Repository(c.RepositoryID); err != nil {
		return nil, err
	}
	if c.Initiator == events.ByScheduler && s.underWay(events.TaskScan, c.Request) {
		return done()
	}
	return emit(events.AnyHost, c.RepositoryID, events.ScanRequested(c))
}

// TakeOverRepository asks for a repository's jobs to become this installation's.
type TakeOverRepository events.TakeoverRequested

func (c TakeOverRepository) decide(s State, _ time.Time) (*events.Event, error) {
	if _, err := s.writableRepository(c.RepositoryID); err != nil {
		return nil, err
	}
	return emit(events.AnyHost, c.RepositoryID, events.TakeoverRequested(c))
}
