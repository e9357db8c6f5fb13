package coordinator

import (
	"io"
	"net/http"
	"time"

	"github.com/synvault/synvault/pkg/events"
)

const (
	// silenceLimit is how long a client may neither send nor take a byte.
	silenceLimit = 5 * time.Minute
	// drainLimit is how long the rest of a refused upload is read.
	drainLimit = 5 * time.Second
)

// impatient keeps a client that has gone silent from holding a spool for ever.
// Setting a deadline fails only in memory, where none is needed.
func impatient(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		bounded := *r
		bounded.Body = impatientBody{r.Body, control}
		next.ServeHTTP(impatientWriter{w, control}, &bounded)
	})
}

type impatientBody struct {
	io.ReadCloser
	control *http.ResponseController
}

func (b impatientBody) Read(p []byte) (int, error) {
	return within(b.control.SetReadDeadline, b.ReadCloser.Read, p)
}

type impatientWriter struct {
	http.ResponseWriter
	control *http.ResponseController
}

func (w impatientWriter) Write(p []byte) (int, error) {
	return within(w.control.SetWriteDeadline, w.ResponseWriter.Write, p)
}

func (w impatientWriter) Flush()                      { _ = w.control.Flush() } // the next write reports a failure
func (w impatientWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func within(setDeadline func(time.Time) error, move func([]byte) (int, error), p []byte) (int, error) {
	_ = setDeadline(time.Now().Add(silenceLimit))
	n, err := move(p)
	_ = setDeadline(time.Time{})
	return n, err
}

// refuse answers at once, and then reads on for a while: closing under a client
// that is still sending would reset the connection before it saw the reason.
func refuse(w http.ResponseWriter, r *http.Request, status int, failure *events.Error) {
	control := http.NewResponseController(w)
	_ = control.EnableFullDuplex() // HTTP/2 always is
	reply(w, status, failure)
	if body, ok := r.Body.(impatientBody); ok && control.Flush() == nil && control.SetReadDeadline(time.Now().Add(drainLimit)) == nil {
		_, _ = io.Copy(io.Discard, body.ReadCloser)
	}
}
