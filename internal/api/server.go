package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/pkg/events"
)

// Register adds every operation to mux, and the document at /openapi.json.
func Register(mux *http.ServeMux, a *app.App) *huma.OpenAPI {
	config := huma.DefaultConfig("synvault", "1")
	// No page that loads scripts from elsewhere, and no $schema in the bodies.
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil
	config.RejectUnknownQueryParameters = true
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}
	api := humago.New(mux, config)
	for _, register := range routes {
		register(api, a)
	}
	mux.HandleFunc("/v1/", func(w http.ResponseWriter, r *http.Request) {
		writeProblem(w, &Problem{Code: events.CodeInvalid, Message: "the API has no such route; see /openapi.json", status: http.StatusNotFound})
	})
	return api.OpenAPI()
}

// catchUpLimit is how long a request waits for a log that cannot be reached.
const catchUpLimit = 20 * time.Second

// CatchUp has a request see every event before it, whichever catalog appended that.
func CatchUp(r *http.Request, a *app.App) error {
	ctx, cancel := context.WithTimeout(r.Context(), catchUpLimit)
	defer cancel()
	if err := a.Log.CatchUp(ctx); err != nil {
		return events.AsError(err, events.CodeUnavailable)
	}
	return nil
}

// Current does [CatchUp] for each request.
func Current(a *app.App, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := CatchUp(r, a); err != nil {
			WriteError(w, err)
			return
		}
		next.ServeHTTP(w, r)
	})
}
