package coordinator

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"connectrpc.com/connect/v2"
	"connectrpc.com/connect/v2/connecthttp"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/pkg/clusterpb"
	"github.com/synvault/synvault/pkg/events"
)

// Handler serves the bundle routes and their gRPC twins. It authenticates nobody.
func (c *Coordinator) Handler() http.Handler {
	routes := http.NewServeMux()
	routes.Handle(api.BackUpCluster.Pattern(), route(c.serveBackup))
	routes.Handle(api.RestoreCluster.Pattern(), route(c.serveRestore))
	routes.Handle(api.ResumeCluster.Pattern(), route(c.serveResume))
	routes.Handle(api.GetClusterState.Pattern(), route(c.serveState))
	grpc := connect.NewServer()
	clusterpb.RegisterClusterServiceHandler(grpc, rpc{c})
	connecthttp.Mount(routes, grpc, connecthttp.WithReadMaxBytes(maxMessageBytes),
		connecthttp.WithCompressMinBytes(2*maxMessageBytes)) // never: the chunks are gzip already
	return impatient(routes)
}

// route is a handler that fails only before its first byte.
type route func(w http.ResponseWriter, r *http.Request) error

func (serve route) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := serve(w, r); err != nil {
		failure := events.AsError(err, events.CodeInternal)
		refuse(w, r, api.StatusOf(failure.Code), failure)
	}
}

func (c *Coordinator) serveBackup(w http.ResponseWriter, r *http.Request) error {
	query, err := parseQuery(r)
	if err != nil {
		return err
	}
	return c.withBackup(r.Context(), query.cluster, func(b backup) error {
		w.Header().Set("Content-Type", api.BundleType)
		w.Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="%s-%s.tar"`, b.cluster, b.at.UTC().Format("20060102T150405Z")))
		w.Header()[events.WarningHeader] = b.warnings
		if err := b.write(w, b.manifest()); err != nil {
			c.Logger.Warn("a bundle was not sent in full", "cluster", b.cluster, "error", err)
			panic(http.ErrAbortHandler) // the status is gone, so only a broken connection can say so
		}
		return nil
	})
}

func (c *Coordinator) serveRestore(w http.ResponseWriter, r *http.Request) error {
	query, err := parseQuery(r, "force", "dry_run", "no_migrate")
	if err != nil {
		return err
	}
	report, err := c.restore(r.Context(), request{
		cluster: query.cluster, force: query.on["force"], dryRun: query.on["dry_run"], noMigrate: query.on["no_migrate"], detached: true,
	}, fromBundle(r.Body))
	if err != nil {
		return err
	}
	reply(w, http.StatusOK, report)
	return nil
}

func (c *Coordinator) serveResume(w http.ResponseWriter, r *http.Request) error {
	query, err := parseQuery(r, "force")
	if err != nil {
		return err
	}
	flag, err := c.resume(r.Context(), query.cluster, query.on["force"])
	if err != nil {
		return err
	}
	reply(w, http.StatusOK, flag)
	return nil
}

func (c *Coordinator) serveState(w http.ResponseWriter, r *http.Request) error {
	query, err := parseQuery(r)
	if err != nil {
		return err
	}
	cluster, err := c.cluster(query.cluster)
	if err != nil {
		return err
	}
	reply(w, http.StatusOK, c.knownFlag(cluster.name))
	return nil
}

type query struct {
	cluster string
	on      map[string]bool
}

// parseQuery refuses what it does not know: a misspelt dry_run must not restore.
func parseQuery(r *http.Request, switches ...string) (query, error) {
	values, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return query{}, events.Errorf(events.CodeInvalid, "the query: %w", err)
	}
	q := query{cluster: values.Get("cluster"), on: map[string]bool{}}
	for name, given := range values {
		switch {
		case len(given) > 1:
			return q, events.Errorf(events.CodeInvalid, "the parameter %.40q is given twice", name)
		case name == "cluster":
		case !slices.Contains(switches, name):
			return q, events.Errorf(events.CodeInvalid, "there is no parameter %.40q; this route takes %q", name, append(switches, "cluster"))
		default:
			if q.on[name], err = strconv.ParseBool(given[0]); err != nil {
				return q, events.Errorf(events.CodeInvalid, "write %[1]s=true or %[1]s=false", name)
			}
		}
	}
	return q, nil
}

func reply[Body any](w http.ResponseWriter, status int, body Body) {
	encoded, _ := json.Marshal(body) // these types always encode
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(encoded)+1))
	w.WriteHeader(status)
	_, _ = w.Write(append(encoded, '\n')) // the client may have left
}
