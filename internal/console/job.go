package console

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/health"
	"github.com/synvault/synvault/pkg/events"
)

const (
	// pageRows is how many rows a list shows at a time.
	pageRows   = 50
	recentRuns = 10
	nextSlots  = 5
)

type jobsPage struct {
	app.Board
	Query   app.BoardQuery
	Choices []health.Standing
	// First and Last number the rows that are shown.
	First, Last    int
	Previous, Next string
}

func (c *console) jobs(r *http.Request) (jobsPage, error) {
	f := form{Request: r}
	query := app.BoardQuery{Text: f.text("q"), Standing: health.Standing(f.text("standing")), Skip: max(0, f.number("skip")), Take: pageRows}
	p := jobsPage{Board: c.app.JobBoard(query), Query: query, Choices: health.Standings, First: query.Skip + 1}
	p.Last = query.Skip + len(p.Rows)
	if query.Skip > 0 {
		p.Previous = with(r.URL, "skip", strconv.Itoa(max(0, query.Skip-pageRows)))
	}
	if p.Last < p.Matches {
		p.Next = with(r.URL, "skip", strconv.Itoa(p.Last))
	}
	return p, f.err
}

type jobPage struct {
	app.JobRow
	Problems, Cautions []events.Concern
	Chains             []app.Chain
	// ChainsProblem says why retention cannot be planned.
	ChainsProblem error
	Slots         []time.Time
	Runs          []app.Task
}

func (c *console) job(r *http.Request) (p jobPage, err error) {
	if p.Job, err = c.app.GetJob(r.Context(), ref(r)); err != nil {
		return p, err
	}
	board := c.app.JobBoard(app.BoardQuery{ID: p.ID, Take: 1})
	if len(board.Rows) > 0 {
		p.JobRow = board.Rows[0]
	}
	others := func(concern events.Concern) bool { return concern.JobID != p.ID }
	p.Problems, p.Cautions = slices.DeleteFunc(board.Report.Problems, others), slices.DeleteFunc(board.Report.Warnings, others)
	p.Chains, p.ChainsProblem = c.app.ListChains(r.Context(), ref(r))
	if p.NextRunAt != nil {
		p.Slots, _ = c.app.ListSlots(r.Context(), app.SlotQuery{Ref: ref(r), Count: nextSlots}) // a failure is among the problems
	}
	runs, err := c.app.ListJobRuns(r.Context(), app.JobRunsQuery{Ref: ref(r), Limit: recentRuns})
	p.Runs = runs.Items
	return p, err
}

// Unheld reports whether a reason is only that others need the point.
func (jobPage) Unheld(reason string) bool { return strings.HasPrefix(reason, "in the chain of") }

func onJob(do func(context.Context, app.Ref) (app.Job, error), notice string) act {
	return func(r *http.Request) (outcome, error) {
		job, err := do(r.Context(), ref(r))
		return outcome{Notice: fmt.Sprintf(notice, job.Name)}, err
	}
}

func (c *console) runJob(r *http.Request) (outcome, error) {
	return started(c.app.RunJob(r.Context(), app.RunJobInput{Ref: ref(r), Full: r.Form.Has("full")}))
}

func (c *console) pruneJob(r *http.Request) (outcome, error) {
	return startedAll(c.app.Prune(r.Context(), app.PruneInput{Ref: ref(r), Expire: r.Form.Has("expire")}))
}

func (c *console) releaseJob(r *http.Request) (outcome, error) {
	return started(c.app.ReleaseJob(r.Context(), ref(r)))
}

func (c *console) deleteJob(r *http.Request) (outcome, error) {
	release, err := c.app.DeleteJob(r.Context(), ref(r))
	return outcome{Go: "/jobs", Notice: fmt.Sprintf("Deleted job %s. Its restore points stay.", release.Job), Warnings: release.Warnings}, err
}
