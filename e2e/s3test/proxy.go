package s3test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"sync/atomic"
	"testing"
)

// A Fault handles a request in the server's place, or passes it on.
type Fault func(w http.ResponseWriter, r *http.Request, server http.Handler)

// Proxy stands between a client and the server.
type Proxy struct {
	URL   string
	fault atomic.Pointer[Fault]
}

func newProxy(t testing.TB, socket string) *Proxy {
	server := &httputil.ReverseProxy{
		// The Host header is signed, so it stays as it is.
		Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", r.In.Host },
		Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		}},
		ErrorLog: log.New(io.Discard, "", 0),
	}
	p := &Proxy{}
	p.Mend()
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*p.fault.Load())(w, r, server) }))
	t.Cleanup(func() {
		front.CloseClientConnections()
		front.Close()
	})
	p.URL = front.URL
	return p
}

// Inject gives every later request to fault.
func (p *Proxy) Inject(fault Fault) { p.fault.Store(&fault) }

// Mend passes every later request on.
func (p *Proxy) Mend() {
	p.Inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) { server.ServeHTTP(w, r) })
}

// When applies a fault to the requests that match.
func When(match func(*http.Request) bool, fault Fault) Fault {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if match(r) {
			fault(w, r, server)
		} else {
			server.ServeHTTP(w, r)
		}
	}
}

// Once matches only the first request that match does.
func Once(match func(*http.Request) bool) func(*http.Request) bool {
	var done atomic.Bool
	return func(r *http.Request) bool { return match(r) && !done.Swap(true) }
}

// IsPart matches the upload of a part.
func IsPart(r *http.Request) bool {
	return r.Method == http.MethodPut && r.URL.Query().Has("partNumber")
}

// IsCommit matches the upload of a manifest, which makes a run a restore point.
func IsCommit(r *http.Request) bool {
	return r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, "/manifest.json")
}

// Drop closes the connection without an answer.
func Drop(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

// LoseAnswer lets the request take effect and then closes the connection.
func LoseAnswer(w http.ResponseWriter, r *http.Request, server http.Handler) {
	server.ServeHTTP(httptest.NewRecorder(), r)
	Drop(w, r, server)
}

// Hang takes the request and never answers.
func Hang(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
	_, _ = io.Copy(io.Discard, r.Body) // until then the client's leaving goes unnoticed
	<-r.Context().Done()
}

// Refuse answers with an S3 error.
func Refuse(status int, code string) Fault {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(status)
		_, _ = fmt.Fprintf(w, "<Error><Code>%s</Code><Message>refused by the test</Message></Error>", code)
	}
}

// Deny answers as to keys that lack the permission.
func Deny(w http.ResponseWriter, r *http.Request, server http.Handler) {
	Refuse(http.StatusForbidden, "AccessDenied")(w, r, server)
}

// HideLocks is a server that enforces an object's retention without showing it.
func HideLocks(w http.ResponseWriter, r *http.Request, server http.Handler) {
	switch {
	case r.Method == http.MethodGet && r.URL.Query().Has("retention"):
		Refuse(http.StatusNotFound, "NoSuchObjectLockConfiguration")(w, r, server)
	case r.Method == http.MethodHead:
		answer := httptest.NewRecorder()
		server.ServeHTTP(answer, r)
		for name, values := range answer.Header() {
			if !strings.HasPrefix(name, "X-Amz-Object-Lock-") {
				w.Header()[name] = values
			}
		}
		w.WriteHeader(answer.Code)
	default:
		server.ServeHTTP(w, r)
	}
}

// CutAfter closes the connection after n bytes of an answer's body.
func CutAfter(n int) Fault {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		server.ServeHTTP(&cutWriter{w, n}, r)
	}
}

type cutWriter struct {
	http.ResponseWriter
	left int
}

func (c *cutWriter) Write(p []byte) (int, error) {
	n, err := c.ResponseWriter.Write(p[:min(len(p), c.left)])
	if c.left -= n; n < len(p) {
		c.ResponseWriter.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	}
	return n, err
}
