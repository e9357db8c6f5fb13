package console

import (
	"net/http"
	"slices"

	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/health"
	"github.com/synvault/synvault/pkg/events"
)

// The first page shows this many jobs and problems, and this many days of growth.
const (
	overviewJobs     = 8
	overviewProblems = 5
	overviewDays     = 30
)

type overviewPage struct {
	app.Board
	app.Figures
	Standings []standing
	Growth    chart
	// Problems are the first few, and MoreProblems the rest.
	Problems, MoreProblems []events.Concern
	// Exposed counts the jobs that are not simply protected.
	Exposed int
}

// standing is how many jobs stand one way, and the place of that among all.
type standing struct {
	Name         health.Standing
	Jobs, Before int
}

func standings(board app.Board) (all []standing) {
	before := 0
	for _, name := range health.Standings {
		if jobs := board.Standings[name]; jobs > 0 {
			all, before = append(all, standing{Name: name, Jobs: jobs, Before: before}), before+jobs
		}
	}
	return all
}

func (c *console) overview(r *http.Request) (p overviewPage, err error) {
	p.Board, p.Figures = c.app.JobBoard(app.BoardQuery{WorstFirst: true, Take: overviewJobs}), c.app.Figures()
	p.Standings, p.Exposed = standings(p.Board), len(p.Report.Jobs)-p.Board.Standings[health.Protected]
	cut := min(overviewProblems, len(p.Report.Problems))
	p.Problems, p.MoreProblems = p.Report.Problems[:cut], p.Report.Problems[cut:]
	p.Growth, err = c.chart(r.Context(), "", overviewDays)
	return p, err
}

// jobless lists the sources of a kind that have no job.
func (c *console) jobless(r *http.Request) ([]app.Source, error) {
	sources, err := c.app.ListSources(r.Context(), app.SourceFilter{Kind: events.SourceKind(r.FormValue("kind"))})
	return slices.DeleteFunc(sources.Items, func(source app.Source) bool { return len(source.Jobs) > 0 }), err
}
