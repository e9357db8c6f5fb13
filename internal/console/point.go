package console

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/export"
	"github.com/synvault/synvault/pkg/events"
)

func (c *console) points(r *http.Request) (listing[app.RestorePoint], error) {
	page, err := c.app.ListPoints(r.Context(), app.PointFilter{
		Paging: paging(r), Job: r.FormValue("job"), Repository: r.FormValue("repository"), NewestFirst: true,
	})
	return c.list(r, page), err
}

type pointPage struct {
	app.RestorePoint
	Origin events.Source
	// Replicas are the point's first copy and the others.
	Replicas []app.Replica
}

func showPoint(point app.RestorePoint) pointPage {
	origin, _ := events.ParseSource(point.Source + "@" + string(events.AnyHost)) // a name may hold an @ itself
	return pointPage{RestorePoint: point, Origin: origin, Replicas: append([]app.Replica{point.Replica}, point.Copies...)}
}

func (c *console) point(r *http.Request) (pointPage, error) {
	point, err := c.app.GetPoint(r.Context(), pointRef(r))
	return showPoint(point), err
}

// MayNeedKey reports whether any copy is encrypted.
func (p pointPage) MayNeedKey() bool {
	return slices.ContainsFunc(p.Replicas, func(replica app.Replica) bool { return replica.Encrypted })
}

// NeedsKey reports whether every copy is.
func (p pointPage) NeedsKey() bool {
	return !slices.ContainsFunc(p.Replicas, func(replica app.Replica) bool { return !replica.Encrypted })
}

func onPoint(do func(context.Context, app.PointRef) (app.RestorePoint, error), notice string) act {
	return func(r *http.Request) (outcome, error) {
		point, err := do(r.Context(), pointRef(r))
		return outcome{Notice: fmt.Sprintf(notice, point.ID.Short())}, err
	}
}

func (c *console) verify(r *http.Request) (outcome, error) {
	return startedAll(c.app.Verify(r.Context(), app.VerifyInput{Body: app.Verification{Point: r.PathValue("id")}}))
}

func (c *console) deletePoint(r *http.Request) (outcome, error) {
	return startedAll(c.app.DeletePoint(r.Context(), pointRef(r)))
}

func selection(r *http.Request, point string) app.Selection {
	f := form{Request: r}
	return app.Selection{Point: point, Repository: f.text("repository"), Identity: f.text("identity"), Disk: f.text("disk")}
}

// download is the one form that the browser sends itself, to save the answer.
func (c *console) download(w http.ResponseWriter, r *http.Request) {
	point, err := c.point(r)
	from := selection(r, string(point.ID))
	switch {
	case err != nil:
	case point.Origin.Kind.Incremental():
		err = api.ServeDownload(r.Context(), w, c.app, from, export.Image, ".raw")
	case point.Origin.Kind == events.SourceCluster:
		err = api.ServeDownload(r.Context(), w, c.app, from, nil, ".tar")
	default:
		err = api.ServeDownload(r.Context(), w, c.app, from, nil, "")
	}
	if err != nil {
		c.problemPage(w, r, err)
	}
}
