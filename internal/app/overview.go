package app

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/synvault/synvault/internal/bus"
	"github.com/synvault/synvault/internal/health"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// Figures sum an installation up.
type Figures struct {
	// ProtectedVMs and ProtectedOthers count the sources with a job that is not paused.
	ProtectedVMs, ProtectedOthers int
	// Runs are those of the last 24 hours.
	Runs      Tally
	UsedBytes int64
	// Points counts a point once, however many copies it has.
	Points     int
	LastBackup *RestorePoint
}

// Figures returns the installation's figures.
func (a *App) Figures() Figures {
	return bus.Read(a.Log, func(s state.State) Figures { return figures(s, time.Now()) })
}

func figures(s state.State, now time.Time) (f Figures) {
	var protected []events.Source
	for _, job := range s.Jobs() {
		f.Points += job.Points
		if !s.Owns(job) || job.Paused || slices.ContainsFunc(protected, job.Source.Same) {
			continue
		}
		if protected = append(protected, job.Source); job.Source.Kind == events.SourceVM {
			f.ProtectedVMs++
		}
	}
	f.ProtectedOthers = len(protected) - f.ProtectedVMs
	for _, task := range s.Tasks("") {
		if now.Sub(task.RequestedAt) > 24*time.Hour {
			break
		}
		if task.Noun == events.TaskRun {
			f.Runs.count(task.State)
		}
	}
	for _, repository := range s.Repositories() {
		f.UsedBytes += repository.UsedBytes
	}
	for _, point := range s.Points("", state.NewestFirst, "") {
		f.LastBackup = new(showPoint(s, point))
		break
	}
	return f
}

// JobRow is a job with how it stands and how its runs went.
type JobRow struct {
	Job
	// Standing is empty for a job of which only the points remain.
	Standing health.Standing
	// Running is the job's active run, if it has one.
	Running events.TaskID
	Days    []Day
}

// BoardQuery picks and orders the jobs of a [Board].
type BoardQuery struct {
	ID         events.JobID
	Repository events.RepositoryID
	// Text is part of a job's name, source, host or repository.
	Text       string
	Standing   health.Standing
	WorstFirst bool
	Skip, Take int
}

// Board is a stretch of the jobs, and how all of them stand.
type Board struct {
	Rows []JobRow
	// Matches counts the jobs that the query picks, in Rows or not.
	Matches   int
	Standings map[health.Standing]int
	Report    health.Report
}

// JobBoard lists the jobs that run here or still have points.
func (a *App) JobBoard(query BoardQuery) Board {
	return bus.Read(a.Log, func(s state.State) Board { return board(s, query, time.Now()) })
}

func board(s state.State, query BoardQuery, now time.Time) Board {
	b := Board{Report: health.Assess(s, now), Standings: map[health.Standing]int{}}
	standings := map[events.JobID]health.Standing{}
	for _, job := range b.Report.Jobs {
		standings[job.ID] = job.Standing
		b.Standings[job.Standing]++
	}
	repositories := map[events.RepositoryID]string{}
	for _, repository := range b.Report.Repositories {
		repositories[repository.ID] = repository.Name
	}
	jobs := slices.DeleteFunc(s.Jobs(), func(job state.Job) bool {
		text := strings.Join([]string{job.Name, job.Source.String(), string(job.Source.Host), repositories[job.RepositoryID]}, "\n")
		picked := matches(query.ID, job.ID) && matches(query.Repository, job.RepositoryID) && matches(query.Standing, standings[job.ID]) &&
			strings.Contains(strings.ToLower(text), strings.ToLower(query.Text))
		return !picked || forgotten(job)
	})
	if query.WorstFirst {
		order := append(slices.Clone(health.Standings), "")
		slices.SortStableFunc(jobs, func(a, b state.Job) int {
			return cmp.Compare(slices.Index(order, standings[a.ID]), slices.Index(order, standings[b.ID]))
		})
	}
	b.Matches = len(jobs)
	jobs = jobs[min(query.Skip, len(jobs)):]
	for _, job := range jobs[:min(query.Take, len(jobs))] {
		row := JobRow{Job: showJob(s, job), Standing: standings[job.ID], Days: runDays(s, job, now)}
		if job.Running() {
			row.Running = job.LastRun.ID
		}
		b.Rows = append(b.Rows, row)
	}
	return b
}

// forgotten reports whether nothing is left of a job.
func forgotten(job state.Job) bool { return job.Deleted && job.Points == 0 }

// JobNames lists the names of the jobs that run here or still have points.
func (a *App) JobNames() (names []string) {
	for _, job := range slices.DeleteFunc(bus.Read(a.Log, state.State.Jobs), forgotten) {
		names = append(names, job.Name)
	}
	return slices.Compact(names)
}
