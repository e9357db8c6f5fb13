package catalog

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/synvault/synvault/internal/metrics"
)

// readyLimit is how long the readiness check waits for the log.
const readyLimit = 3 * time.Second

// monitor adds the health checks, which take no token, and the metrics.
func (c *Catalog) monitor(public, guarded *http.ServeMux) {
	public.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	public.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), readyLimit)
		defer cancel()
		if c.Log.CatchUp(ctx) != nil {
			http.Error(w, "the log cannot be reached", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	guarded.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		metrics.Handler(c.app.Health()).ServeHTTP(w, r)
	})
}
