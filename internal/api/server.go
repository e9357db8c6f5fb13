package api

import (
	"context"
	"crypto/subtle"
	"net/http"
	"strings"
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

// Access is what a token allows.
type Access int

// The levels of access.
const (
	NoAccess Access = iota
	// ReadAccess shows the state. It changes nothing and reads no backup's data.
	ReadAccess
	FullAccess
)

// Tokens are the secrets that clients present.
type Tokens struct{ Full, ReadOnly string }

// Access returns what a token allows.
func (t Tokens) Access(token string) Access {
	is := func(secret string) bool {
		return secret != "" && subtle.ConstantTimeCompare([]byte(token), []byte(secret)) == 1
	}
	switch {
	case is(t.Full):
		return FullAccess
	case is(t.ReadOnly):
		return ReadAccess
	}
	return NoAccess
}

// Bearer returns what the bearer token of a request allows.
func (t Tokens) Bearer(r *http.Request) Access {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return t.Access(token)
	}
	return NoAccess
}

// Allow says why a request is not for one with this access.
func (a Access) Allow(r *http.Request) error {
	reads := (r.Method == http.MethodGet || r.Method == http.MethodHead) && r.URL.Path != "/v1/cluster/backup"
	switch {
	case a == NoAccess:
		return events.Errorf(events.CodeUnauthorized, "send the token from the server's state directory as `Authorization: Bearer TOKEN`")
	case a == ReadAccess && !reads:
		return events.Errorf(events.CodeForbidden, "this token is read-only")
	}
	return nil
}

// Guard lets through only requests whose bearer token allows them.
func (t Tokens) Guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := t.Bearer(r).Allow(r); err != nil {
			w.Header().Set("WWW-Authenticate", "Bearer")
			WriteError(w, err)
			return
		}
		next.ServeHTTP(w, r)
	})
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
