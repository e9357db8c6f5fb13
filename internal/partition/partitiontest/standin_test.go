package partitiontest_test

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/partition/partitiontest"
)

// These exchanges were seen on rqlite 10. With rqlited on PATH, the test holds
// the stand-in and the real thing to the same answers.
func TestStandInAnswersAsRqliteDoes(t *testing.T) {
	file, err := os.ReadFile(partitiontest.Image(t, partitiontest.Rows(500)))
	require.NoError(t, err)
	image := string(file)
	damaged := image[:len(image)-8192] + strings.Repeat("\xff", 4096) + image[len(image)-4096:]
	const count = `["SELECT CAST(count(*) AS TEXT) FROM t"]`

	for name, start := range partitiontest.Servers() {
		t.Run(name, func(t *testing.T) {
			nodes := start(t).Addresses(config.ProtocolHTTP)
			send := func(node config.Node, request, body string) partitiontest.Reply {
				method, path, _ := strings.Cut(request, " ")
				reply, err := partitiontest.Send(method, string(node)+path, []byte(body))
				require.NoError(t, err, request)
				return reply
			}
			lead := slices.IndexFunc(nodes, func(node config.Node) bool {
				return send(node, "GET /db/backup?redirect&fmt=delete", "").Status == http.StatusOK
			})
			leader, follower := nodes[lead], nodes[(lead+1)%len(nodes)]
			_, leaderHost, _ := strings.Cut(string(leader), "@")
			stranger := config.Node("http://" + leaderHost)
			assert.Equal(t, string(stranger)+"/db/load?redirect", send(follower, "POST /db/load?redirect", "").Location)

			for i, exchange := range []struct {
				node          config.Node
				request, body string
				status        int
				reply         string
			}{
				{stranger, "GET /db/backup", "", 401, ""},
				{leader, "POST /db/backup", "", 405, ""},
				{leader, "GET /db/backup?fmt=delete", "", 200, "SQLite format 3"},
				{leader, "GET /db/backup?fmt=delete&vacuum", "", 500, "invalid backup format"},
				{leader, "GET /status?key=store.nope", "", 200, "{}"},
				{leader, "POST /db/execute", "[", 400, "invalid JSON body"},
				{leader, "POST /db/query", count, 200, "no such table: t"},
				{follower, "POST /db/load", image, 200, `{"results":[]}`},
				{leader, "POST /db/load", "", 200, `{"results":[]}`},
				{leader, "POST /db/load", "\x1f\x8b\x08", 200, `{"results":[],"error":"string field contains invalid UTF-8"}`},
				{leader, "POST /db/load", "hello world", 200, "syntax error"},
				{follower, "POST /db/query", count, 200, `[["500"]]`},
				{leader, "POST /db/load", damaged, 200, `{"results":[]}`},
				{leader, "POST /db/query", `["SELECT max(s) || sum(length(s)) FROM t NOT INDEXED UNION SELECT s FROM t WHERE s > 'r'"]`, 200, "malformed"},
				{leader, "POST /db/load", image[:len(image)/2], 500, "error swapping databases"},
				{leader, "POST /db/query", count, 200, `{"results":[],"error":"sql: database is closed"}`},
				{leader, "GET /db/backup?fmt=delete", "", 500, "backup database: sql: database is closed"},
				{leader, "POST /db/load", image, 200, `{"results":[]}`},
				{leader, "POST /db/query", count, 200, `[["500"]]`},
			} {
				reply := send(exchange.node, exchange.request, exchange.body)
				assert.Equal(t, exchange.status, reply.Status, "%d: %s", i, exchange.request)
				assert.Contains(t, reply.Body[:min(300, len(reply.Body))], exchange.reply, "%d: %s", i, exchange.request)
			}
		})
	}
}
