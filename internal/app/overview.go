package app

import (
	"cmp"
	"context"
	"slices"
	"strings"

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
func (a *App) Figures() Figures { return a.survey(figures) }

func figures(s census) (f Figures) {
	protected := map[events.Source]bool{}
	for _, job := range s.jobs {
		f.Points += job.Points
		s.countRecent(job.ID, &f.Runs)
		if job.Health.ID == "" || job.Paused || protected[job.Source.Identity()] {
			continue
		}
		if protected[job.Source.Identity()] = true; job.Source.Kind == events.SourceVM {
			f.ProtectedVMs++
		}
	}
	f.ProtectedOthers = len(protected) - f.ProtectedVMs
	for _, repository := range s.Repositories() {
		f.UsedBytes += repository.UsedBytes
	}
	for _, point := range s.Points("", state.NewestFirst, "") {
		f.LastBackup = new(showPoint(s.State, point))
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
func (a *App) JobBoard(query BoardQuery) Board { return a.survey(query.board) }

func (q BoardQuery) board(c census) Board {
	b := Board{Report: c.report, Standings: map[health.Standing]int{}}
	for _, job := range c.report.Jobs {
		b.Standings[job.Standing]++
	}
	repositories := map[events.RepositoryID]string{}
	for _, repository := range c.report.Repositories {
		repositories[repository.ID] = repository.Name
	}
	jobs := slices.DeleteFunc(c.jobs, func(job *health.Tracked) bool { return !q.picks(job, repositories[job.RepositoryID]) })
	if q.WorstFirst {
		order := append(slices.Clone(health.Standings), "")
		slices.SortStableFunc(jobs, func(a, b *health.Tracked) int {
			return cmp.Compare(slices.Index(order, a.Health.Standing), slices.Index(order, b.Health.Standing))
		})
	}
	b.Matches = len(jobs)
	jobs = jobs[min(q.Skip, len(jobs)):]
	for _, job := range jobs[:min(q.Take, len(jobs))] {
		row := JobRow{Job: showJob(c.State, job.Job), Standing: job.Health.Standing, Days: runDays(c.State, job.Job, c.now)}
		if job.Running() {
			row.Running = job.LastRun.ID
		}
		b.Rows = append(b.Rows, row)
	}
	return b
}

func (q BoardQuery) picks(job *health.Tracked, repository string) bool {
	if forgotten(job.Job) || !matches(q.ID, job.ID) || !matches(q.Repository, job.RepositoryID) || !matches(q.Standing, job.Health.Standing) {
		return false
	}
	return q.Text == "" || strings.Contains(
		strings.ToLower(strings.Join([]string{job.Name, job.Source.String(), string(job.Source.Host), repository}, "\n")), strings.ToLower(q.Text))
}

// forgotten reports whether nothing is left of a job.
func forgotten(job state.Job) bool { return job.Deleted && job.Points == 0 }

// JobNames lists the names of the jobs that run here or still have points.
func (a *App) JobNames() (names []string) {
	for _, job := range a.survey(func(c census) []*health.Tracked { return c.jobs }) {
		if !forgotten(job.Job) {
			names = append(names, job.Name)
		}
	}
	return slices.Compact(names)
}

// Health says what is protected, overdue, failing or damaged.
func (a *App) Health() health.Report {
	return a.survey(func(c census) health.Report { return c.report })
}

// GetStatus is [App.Health] as an operation.
func (a *App) GetStatus(context.Context, None) (health.Report, error) { return a.Health(), nil }
