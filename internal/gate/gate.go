// Package gate is a reverse proxy before a partition's rqlite nodes that turns
// writes away while the cluster is being restored.
package gate

import (
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

const dialLimit = 5 * time.Second

// Gate says who may pass to where, and when.
type Gate struct {
	Nodes []*url.URL
	TLS   *tls.Config
	// Logins are the "user:password" pairs that may pass. The caller's login
	// goes on to rqlite, and never the one in a node's address.
	Logins []string
	// Restoring reports whether the cluster's flag is up.
	Restoring func() bool
}

// Handler returns the proxy.
func (g Gate) Handler() http.Handler {
	proxy := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			// A redirect would lead the client around the gate.
			query := r.In.URL.Query()
			query.Del("redirect")
			r.Out.URL.RawQuery, r.Out.Host = query.Encode(), ""
		},
		Transport: &failover{nodes: g.Nodes, transport: &http.Transport{
			DialContext:         (&net.Dialer{Timeout: dialLimit}).DialContext,
			TLSClientConfig:     g.TLS,
			MaxIdleConnsPerHost: 64,
			IdleConnTimeout:     time.Minute,
		}},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, "the partition does not answer: "+err.Error(), http.StatusBadGateway)
		},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !g.admits(r):
			w.Header().Set("WWW-Authenticate", `Basic realm="synvault gate"`)
			w.WriteHeader(http.StatusUnauthorized)
		case !onlyReads(r) && g.Restoring():
			w.Header().Set("Retry-After", "5")
			http.Error(w, "the cluster is being restored and takes no writes", http.StatusServiceUnavailable)
		default:
			proxy.ServeHTTP(w, r)
		}
	})
}

func (g Gate) admits(r *http.Request) bool {
	user, password, _ := r.BasicAuth()
	given := sha256.Sum256([]byte(user + ":" + password))
	return slices.ContainsFunc(g.Logins, func(login string) bool {
		known := sha256.Sum256([]byte(login))
		return subtle.ConstantTimeCompare(given[:], known[:]) == 1
	})
}

// onlyReads lists what is safe, so that an endpoint unknown today is not.
func onlyReads(r *http.Request) bool {
	return r.Method == http.MethodGet || r.Method == http.MethodHead ||
		r.Method == http.MethodPost && r.URL.Path == "/db/query"
}

// failover sends requests to one node, and moves to the next when that cannot
// be dialled. Any node will do, because followers forward.
type failover struct {
	nodes     []*url.URL
	transport http.RoundTripper
	current   atomic.Int64
}

func (f *failover) RoundTrip(r *http.Request) (response *http.Response, err error) {
	first := int(f.current.Load())
	for i := range f.nodes {
		at := (first + i) % len(f.nodes)
		node, attempt := f.nodes[at], r.Clone(r.Context())
		attempt.URL.Scheme, attempt.URL.Host = node.Scheme, node.Host
		attempt.URL.Path, attempt.URL.RawPath = strings.TrimSuffix(node.Path, "/")+r.URL.Path, ""
		if r.Body != nil {
			attempt.Body = io.NopCloser(r.Body) // a failed dial would close it unread; the proxy closes it
		}
		response, err = f.transport.RoundTrip(attempt)
		// After any other failure a write may have been made, and must not be repeated.
		if failure, ok := errors.AsType[*net.OpError](err); !ok || failure.Op != "dial" {
			f.current.Store(int64(at))
			break
		}
	}
	return response, err
}
