package gate_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/gate"
	"github.com/synvault/synvault/internal/loopbacktest"
	"github.com/synvault/synvault/internal/partition"
	pt "github.com/synvault/synvault/internal/partition/partitiontest"
)

func TestGate(t *testing.T) {
	for name, start := range pt.Servers() {
		t.Run(name, func(t *testing.T) {
			db := pt.Over(start(t), config.ProtocolHTTP)
			db.Must(t, "CREATE TABLE t (s TEXT)")
			nodes, err := partition.Addresses(db.Nodes)
			require.NoError(t, err)
			var restoring atomic.Bool
			server := httptest.NewServer(gate.Gate{
				Nodes:     append([]*url.URL{{Scheme: "http", Host: loopbacktest.Address(t)}}, nodes...),
				Logins:    []string{"gate-only:pass", pt.User + ":" + pt.Password},
				Restoring: restoring.Load,
			}.Handler())
			defer server.Close()
			sendAs := func(login *url.Userinfo, request, body string) pt.Reply {
				method, path, _ := strings.Cut(request, " ")
				gate := url.URL{Scheme: "http", User: login, Host: server.Listener.Addr().String()}
				reply, err := pt.Send(method, gate.String()+path, []byte(body))
				require.NoError(t, err)
				return reply
			}
			send := func(request, body string) pt.Reply { return sendAs(nodes[0].User, request, body) }
			const write, read = `["INSERT INTO t VALUES ('x')"]`, `["SELECT group_concat(s, '') FROM t"]`

			assert.Equal(t, http.StatusOK, send("POST /db/execute?redirect", write).Status)
			for _, login := range []*url.Userinfo{nil, url.UserPassword(pt.User, "wrong"), url.UserPassword("gate-only", "pass")} {
				assert.Equal(t, http.StatusUnauthorized, sendAs(login, "POST /db/execute", write).Status, "the gate lends nobody its own login")
			}

			restoring.Store(true)
			for _, request := range []string{
				"POST /db/execute", "POST /db/execute?queue", "POST /db/request", "POST /db/load", "POST /boot",
				"DELETE /remove", "POST /db/query/../execute", "POST //db/execute",
			} {
				assert.Equal(t, http.StatusServiceUnavailable, send(request, write).Status, request)
			}
			assert.Contains(t, send("POST /db/query", read).Body, `[["x"]]`)
			assert.Equal(t, http.StatusOK, send("GET /status", "").Status)

			restoring.Store(false)
			assert.Equal(t, http.StatusOK, send("POST /db/execute", write).Status)
			assert.Contains(t, send("POST /db/query", read).Body, `[["xx"]]`)
		})
	}
}
