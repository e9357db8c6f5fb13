package api

import (
	"crypto/subtle"
	"net/http"
	"strings"

	"github.com/synvault/synvault/pkg/events"
)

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

// Allow says why a request is not for one with this access.
func (a Access) Allow(r *http.Request) error {
	reads := (r.Method == http.MethodGet || r.Method == http.MethodHead) && r.URL.Path != BackUpCluster.path
	switch {
	case a == NoAccess:
		return events.Errorf(events.CodeUnauthorized, "send the token from the server's state directory as `Authorization: Bearer TOKEN`")
	case a == ReadAccess && !reads:
		return events.Errorf(events.CodeForbidden, "this token is read-only")
	}
	return nil
}
