package console

import (
	"context"
	"fmt"
	"net/http"

	"github.com/synvault/synvault/internal/app"
)

const (
	mostRepositories = 1000
	repositoryDays   = 90
)

type repositoryPage struct {
	app.Repository
	Growth chart
	Jobs   app.Board
}

func (c *console) allRepositories(r *http.Request) ([]app.Repository, error) {
	page, err := c.app.ListRepositories(r.Context(), app.Paging{Limit: mostRepositories})
	return page.Items, err
}

func (c *console) repositories(r *http.Request) ([]repositoryPage, error) {
	all, err := c.allRepositories(r)
	cards := make([]repositoryPage, len(all))
	for i := 0; i < len(all) && err == nil; i++ {
		cards[i].Repository = all[i]
		cards[i].Growth, err = c.chart(r.Context(), string(all[i].ID), overviewDays)
	}
	return cards, err
}

func (c *console) repository(r *http.Request) (p repositoryPage, err error) {
	if p.Repository, err = c.app.GetRepository(r.Context(), ref(r)); err != nil {
		return p, err
	}
	p.Jobs = c.app.JobBoard(app.BoardQuery{Repository: p.ID, WorstFirst: true, Take: overviewJobs})
	p.Growth, err = c.chart(r.Context(), string(p.ID), repositoryDays)
	return p, err
}

func onRepository(do func(context.Context, app.Ref) (app.Repository, error), notice string) act {
	return func(r *http.Request) (outcome, error) {
		repository, err := do(r.Context(), ref(r))
		return outcome{Notice: fmt.Sprintf(notice, repository.Name), Warnings: repository.Warnings}, err
	}
}

func (c *console) removeRepository(r *http.Request) (outcome, error) {
	repository, err := c.app.RemoveRepository(r.Context(), ref(r))
	return outcome{Go: "/repositories", Notice: fmt.Sprintf("Removed repository %s. Its files stay.", repository.Name)}, err
}
