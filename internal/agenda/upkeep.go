package agenda

import (
	"slices"
	"time"

	"github.com/synvault/synvault/internal/schedule"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

const (
	day = 24 * time.Hour
	// surveyEvery is how often the points of a job that has not changed are read.
	surveyEvery = 10 * time.Minute
	// surveyPoints is about how many points one call reads, so that it stays brief.
	surveyPoints = 2000
	// restAfterFailure is the wait before a verification or a copy is tried again.
	restAfterFailure = time.Hour
	// rescanUnavailable is how often a repository that went away is looked for.
	rescanUnavailable = 5 * time.Minute
)

// survey is the last look at a job's points.
type survey struct {
	at time.Time
	of revision
}

// revision changes when a job's settings or points do, and when a repository
// is scanned, goes away or comes back.
type revision struct {
	updated, sequence, scanned int64
	unusable, away             int
}

// upkeep returns the work on stored points that is due.
func (a *Agenda) upkeep(s state.State, jobs []state.Job, now time.Time) []state.Command {
	var commands []state.Command
	ours, budget := s.Installation().ID, surveyPoints
	var current revision
	for _, repository := range s.Repositories() {
		current.scanned = max(current.scanned, repository.ScannedAt.UnixMicro())
		if repository.Problem != "" {
			current.away++
		}
	}
	for _, job := range jobs {
		current.updated, current.sequence, current.unusable = job.UpdatedAt.UnixMicro(), job.Sequence, job.Unusable
		last := a.surveys[job.ID]
		fresh := last.of == current && !schedule.Passed(surveyEvery, last.at, now)
		if fresh || budget <= 0 || job.Points == 0 || job.Installation != ours || job.Running() {
			continue
		}
		a.surveys[job.ID], budget = survey{now, current}, budget-job.Points
		commands = append(commands, a.verifications(s, job, now)...)
		commands = append(commands, drill(s, job, now)...)
		commands = append(commands, copying(s, job, now)...)
	}
	return commands
}

// verifications reads back, in each repository, the points whose time has come.
// Those known to be damaged are left to a repair or a person.
func (a *Agenda) verifications(s state.State, job state.Job, now time.Time) []state.Command {
	if job.VerifyDays == 0 || resting(s, job, events.TaskVerify, restAfterFailure, now) {
		return nil
	}
	period, points := days(job.VerifyDays), s.JobPoints(job.ID)
	var commands []state.Command
	for _, repository := range s.Repositories() {
		verify := state.RequestVerify{Request: request(job.ID, repository.ID), SkipSince: now.Add(-period)}
		for _, point := range points {
			replica, stored := point.Replica(repository.ID)
			if !stored || replica.Problem() != "" || !schedule.Passed(period, replica.VerifiedAt, now) ||
				!schedule.Passed(a.settings.VerifyAfter.Duration(), point.CreatedAt, now) {
				continue
			}
			verify.Points = append(verify.Points, point.ID)
			if schedule.Future(replica.VerifiedAt, now) {
				verify.SkipSince = time.Time{}
			}
		}
		if len(verify.Points) > 0 && repository.Problem == "" {
			commands = append(commands, verify)
		}
	}
	return commands
}

// drill restores the newest point as a test, on the host that it came from.
func drill(s state.State, job state.Job, now time.Time) []state.Command {
	last, _ := s.Latest(job.ID, events.TaskDrill)
	if job.DrillDays == 0 || job.Deleted || job.Paused || resting(s, job, events.TaskDrill, day, now) ||
		last.State == events.Completed && !schedule.Passed(days(job.DrillDays), last.FinishedAt, now) {
		return nil
	}
	point, err := s.FindPoint(string(job.ID), time.Time{})
	if err != nil || len(s.UsableReplicas(point, false)) == 0 {
		return nil // the health check reports it
	}
	restore := events.RestoreRequested{Request: request(job.ID, ""), Drill: true, Point: point.Point}
	return []state.Command{state.RequestRestore{RestoreRequested: restore, Host: job.Source.Host}}
}

// copying fills the job's second repository, or repairs its first from there.
func copying(s state.State, job state.Job, now time.Time) []state.Command {
	wanted, due := s.CopyDue(job, now)
	if !due || resting(s, job, events.TaskCopy, restAfterFailure, now) {
		return nil
	}
	for _, id := range []events.RepositoryID{wanted.From, wanted.RepositoryID} {
		if repository, err := s.Repository(id); err != nil || repository.Problem != "" {
			return nil
		}
	}
	return []state.Command{state.RequestCopy{ID: events.NewTaskID(), JobID: job.ID, Initiator: events.ByScheduler}}
}

// scans notice points and repositories that went away or came back.
func scans(s state.State, now time.Time) []state.Command {
	var commands []state.Command
	for _, repository := range s.Repositories() {
		period := day
		if repository.Problem != "" {
			period = rescanUnavailable
		}
		if schedule.Passed(period, schedule.LastOf(now, repository.CreatedAt, repository.ScannedAt), now) {
			commands = append(commands, state.ScanRepository{Request: request("", repository.ID)})
		}
	}
	return commands
}

// resting reports whether the job's last task of a kind went wrong too recently
// for another. A later scan lifts the rest that an absent repository caused.
func resting(s state.State, job state.Job, kind events.TaskKind, rest time.Duration, now time.Time) bool {
	last, found := s.Latest(job.ID, kind)
	if !found || last.State == events.Completed || schedule.Passed(rest, last.FinishedAt, now) {
		return false
	}
	return last.Error == nil || last.Error.Code != events.CodeRepositoryUnavailable ||
		!slices.ContainsFunc(s.Repositories(), func(r state.Repository) bool { return r.ScannedAt.After(last.FinishedAt) })
}

// days stops at a century, well short of overflow.
func days(n int) time.Duration { return time.Duration(min(n, 36500)) * day }
