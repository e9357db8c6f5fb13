package catalog

import "net/http"

// monitor adds the health checks, which take no token, and the metrics.
func (c *Catalog) monitor(public, guarded *http.ServeMux) {}
