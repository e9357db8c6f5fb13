package console

import (
	"fmt"
	"net/http"

	"github.com/synvault/synvault/internal/app"
)

func (c *console) hosts(r *http.Request) (app.Page[app.Host], error) {
	return c.app.ListHosts(r.Context(), app.None{})
}

func (c *console) drainHost(r *http.Request) (outcome, error) {
	host, err := c.app.DrainHost(r.Context(), app.DrainInput{Ref: ref(r), Undo: r.Form.Has("undo")})
	return outcome{Notice: fmt.Sprintf("Host %s is %s.", host.Name, host.Status)}, err
}

func (c *console) clusters(*http.Request) ([]app.Cluster, error) { return c.app.Clusters(), nil }
