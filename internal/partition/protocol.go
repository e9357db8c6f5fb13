package partition

import (
	"context"
	"errors"
	"io"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/synvault/synvault/internal/dbimage"
	"github.com/synvault/synvault/internal/stall"
	"github.com/synvault/synvault/pkg/events"
)

var errUnauthorized = errors.New("rqlite refused the login: put user:password@ in the node's address, " +
	"for a user with the permissions query and backup, and to restore also status and load")

var dialer = stall.Dialer{Connect: probeLimit, Silence: silenceLimit}

// consistency is how sure a node must be that it leads before it answers.
type consistency int

const (
	weak   consistency = 1 // it believes so
	strong consistency = 2 // a quorum agrees, and it has applied all that was committed
)

// protocol speaks to one node, and never lets it forward a request: a
// forwarded backup can end early and still look complete.
type protocol interface {
	query(ctx context.Context, node *url.URL, level consistency, query string) ([]string, error)
	// backup returns once the image is fixed.
	backup(ctx context.Context, node *url.URL) (io.ReadCloser, error)
	load(ctx context.Context, node *url.URL, image *io.SectionReader) error
	index(ctx context.Context, node *url.URL) (string, error)
}

// failure is what a leader said when it could not do what was asked.
type failure string

func (f failure) Error() string { return "rqlite says: " + string(f) }

func (f failure) Is(target error) bool {
	return target == dbimage.ErrDamaged && f.mentions("image is malformed", "malformed database", "database is closed", "not a database")
}

func (f failure) mentions(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(string(f), phrase) })
}

// notLeaderError is a node's word that it does not lead, or that nobody does.
type notLeaderError struct {
	// leader is nil unless the node said who does.
	leader *url.URL
}

func (notLeaderError) Error() string { return "it is not the leader" }

// reported classifies the text of an error from rqlite, which has no codes.
func reported(text string) error {
	said := failure(strings.TrimSpace(text))
	switch {
	case said == "":
		return nil
	case said == "unauthorized":
		return errUnauthorized
	case said.mentions("not leader", "leader not found", "leadership", "store not ready", "store not open"):
		return notLeaderError{}
	}
	return said
}

// final reports whether asking again, or asking another node, is of no use.
func final(err error) bool {
	_, answered := errors.AsType[failure](err)
	_, local := errors.AsType[*os.PathError](err)
	return answered || local || errors.Is(err, errUnauthorized) || events.CodeOf(err) != ""
}
