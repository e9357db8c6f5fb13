// Package api is the HTTP API, for both its ends: each operation is defined
// once, and from that it is served, documented and called.
package api

import (
	"context"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/synvault/synvault/internal/app"
)

// Prefix starts the path of every operation.
const Prefix = "/v1/backup/"

// maxBodyBytes is the most that a request to an operation may carry.
const maxBodyBytes = 1 << 20

// Operation is one route. The tags of In say which parts of a request it takes.
type Operation[In, Out any] struct {
	method, path string
}

// routes holds what registers each operation.
var routes []func(huma.API, *app.App)

// define adds an operation. Its route is "METHOD path", after [Prefix].
func define[In, Out any](id, route string, status int, summary string, do func(*app.App, context.Context, In) (Out, error)) Operation[In, Out] {
	described := describe(id, route, status, summary)
	routes = append(routes, func(api huma.API, a *app.App) {
		huma.Register(api, described, func(ctx context.Context, in *In) (*struct{ Body Out }, error) {
			out, err := do(a, ctx, *in)
			if err != nil {
				return nil, problemOf(err)
			}
			return &struct{ Body Out }{out}, nil
		})
	})
	return Operation[In, Out]{method: described.Method, path: described.Path}
}

func describe(id, route string, status int, summary string) huma.Operation {
	method, path, _ := strings.Cut(route, " ")
	group, _, _ := strings.Cut(path, "/")
	return huma.Operation{
		OperationID: id, Method: method, Path: Prefix + path, Summary: summary, Tags: []string{group},
		DefaultStatus: status, MaxBodyBytes: maxBodyBytes,
	}
}

const (
	ok       = http.StatusOK
	created  = http.StatusCreated
	accepted = http.StatusAccepted
)
