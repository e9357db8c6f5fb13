package catalog

import (
	"net/http"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/console"
)

// Handler returns all that the catalog serves over HTTP. The routes that other
// services have put in guarded get the API's authentication.
func (c *Catalog) Handler(guarded *http.ServeMux, tokens api.Tokens) http.Handler {
	api.Register(guarded, c.app)
	public := http.NewServeMux()
	c.monitor(public, guarded)
	console.Mount(public, c.app, tokens)
	public.Handle("/", tokens.Guard(api.Current(c.app, guarded)))
	return public
}
