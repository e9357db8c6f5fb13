package console

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/internal/dbimage"
)

// site is a host with a server up.
type site struct {
	*harness.Host
	server *harness.Server
	t      *testing.T
}

// newHost returns a host that has no libvirt, whatever the machine has, and a
// command to back up.
func newHost(t *testing.T) *harness.Host {
	h := harness.New(t, `host = "kvm1"`)
	h.Configure(fmt.Sprintf("[libvirt]\nsocket = %q", h.Path("no-libvirt")))
	h.Source("notes", "echo some notes")
	return h
}

func serve(t *testing.T, h *harness.Host) *site { return &site{Host: h, server: h.Serve(), t: t} }

// browse returns a browser that is logged in.
func (s *site) browse() *browser {
	b := newBrowser(s.t, s.server.URL)
	b.logIn(s.Token("token"))
	return b
}

func (s *site) get(path string) harness.Answer {
	s.t.Helper()
	return s.server.Send(http.MethodGet, path, "", "Authorization", "Bearer "+s.Token("token"))
}

// post sends one of the console's forms.
func (s *site) post(path string, form url.Values, headers ...string) harness.Answer {
	s.t.Helper()
	return s.server.Send(http.MethodPost, path, form.Encode(), append(headers, "Content-Type", "application/x-www-form-urlencoded")...)
}

// addCluster configures a cluster of one SQLite partition, and returns a way to query it.
func addCluster(h *harness.Host, name string) (query func(sql string) []string) {
	file := h.Path("partition.db")
	h.Configure(fmt.Sprintf("[clusters.%s]\npartitions = [[%q]]", name, "sqlite://"+file))
	return func(sql string) (column []string) {
		require.NoError(h.T, dbimage.With(file, func(db dbimage.DB) (err error) {
			column, err = db.Column(h.T.Context(), sql)
			return err
		}))
		return column
	}
}
