package console

import (
	"net/http"

	"github.com/synvault/synvault/internal/app"
)

// listing is a page of a list that can be narrowed to one job.
type listing[Item any] struct {
	Items []Item
	Job   string
	Jobs  []string
	// First and Next are the addresses of other pages, if there are any.
	First, Next string
}

func (c *console) list[Item any](r *http.Request, page app.Page[Item]) listing[Item] {
	l := listing[Item]{Items: page.Items, Job: r.FormValue("job"), Jobs: c.app.JobNames()}
	if r.FormValue("after") != "" {
		l.First = with(r.URL, "after", "")
	}
	if page.Next != "" {
		l.Next = with(r.URL, "after", page.Next)
	}
	return l
}

func paging(r *http.Request) app.Paging {
	return app.Paging{Limit: pageRows, After: r.FormValue("after")}
}
