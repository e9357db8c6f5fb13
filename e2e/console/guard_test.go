package console

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryRouteTakesATokenAndTheReadOnlyOneChangesNothing(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	s := serve(t, h)
	h.Run("backup", "cmd:notes", "--to", h.Path("notes"))
	var document struct {
		Paths map[string]map[string]struct{ OperationID string }
	}
	require.NoError(t, json.Unmarshal([]byte(s.get("/openapi.json").Body), &document))
	require.Contains(t, document.Paths, "/v1/backup/jobs/{id}/run")
	routes := []string{
		"GET /metrics", "GET /openapi.json", "GET /v1/nothing", "POST /synvault.v1.ClusterService/ClusterBackup",
		"GET /", "GET /events", "GET /jobs", "GET /parts/dock", "POST /jobs/notes/delete", "POST /points/notes/download",
	}
	for path, operations := range document.Paths {
		for method, operation := range operations {
			assert.NotEmpty(t, operation.OperationID, path)
			routes = append(routes, strings.ToUpper(method)+" "+strings.ReplaceAll(path, "{id}", "notes"))
		}
	}
	state := func() string {
		return h.Run("job", "list", "--json") + h.Run("points", "--json") + h.Run("repo", "list", "--json")
	}
	before := state()
	for _, route := range routes {
		method, path, _ := strings.Cut(route, " ")
		for _, wrong := range []string{"", "Bearer ", "Bearer wrong", "Basic " + h.Token("token")} {
			assert.Equal(t, http.StatusUnauthorized, s.server.Send(method, path, "", "Authorization", wrong).Status, "%s with %q", route, wrong)
		}
		status := s.server.Send(method, path, "", "Authorization", "Bearer "+h.Token("token-read-only")).Status
		assert.NotEqual(t, http.StatusUnauthorized, status, route)
		if method != http.MethodGet || path == "/v1/cluster/backup" {
			assert.Equal(t, http.StatusForbidden, status, route)
		}
	}
	assert.Equal(t, before, state())
	for _, open := range []string{"/healthz", "/readyz"} {
		assert.Equal(t, http.StatusOK, s.server.Send(http.MethodGet, open, "").Status)
	}
}

func TestASessionServesOnlyTheConsoleAndItsOwnPages(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	s := serve(t, h)
	h.Run("backup", "cmd:notes", "--to", h.Path("backups"))
	logIn := func(file string) string {
		reply := s.post("/login", url.Values{"token": {h.Token(file)}, "next": {"//other.invalid/jobs"}})
		assert.JSONEq(t, `{"go": "/jobs"}`, reply.Body)
		cookie, _, _ := strings.Cut(reply.Header.Get("Set-Cookie"), ";")
		assert.NotContains(t, cookie, h.Token(file))
		return cookie
	}
	full, readOnly := logIn("token"), logIn("token-read-only")
	const pause = "/jobs/notes/pause"
	assert.Equal(t, http.StatusUnauthorized, s.post("/login", url.Values{"token": {"wrong"}}).Status)
	assert.Equal(t, http.StatusUnauthorized, s.post(pause, nil, "Cookie", strings.Replace(full, "=", "=9", 1)).Status, "a prolonged session")
	assert.Equal(t, http.StatusUnauthorized, s.post("/v1/backup"+pause, nil, "Cookie", full).Status)
	assert.Equal(t, http.StatusForbidden, s.post(pause, nil, "Cookie", readOnly).Status)
	assert.Equal(t, http.StatusForbidden, s.post(pause, nil, "Cookie", full, "Sec-Fetch-Site", "same-site").Status)
	assert.Equal(t, http.StatusForbidden, s.post(pause, nil, "Cookie", full, "Origin", "http://other.invalid").Status)
	assert.NotContains(t, h.Run("job", "list"), "disabled")
	assert.Contains(t, s.post(pause, nil, "Cookie", full).Body, "Paused job notes.")
}

func TestAwkwardNamesStayTextOrAreRefused(t *testing.T) {
	t.Parallel()
	const markup = `<img id=injected> "a" 'b' ../-ж`
	h := newHost(t)
	h.Source(markup, "echo data")
	s := serve(t, h)
	for _, name := range []string{markup, "two words", "a/b", "-rf", "a.*.>"} {
		assert.Contains(t, h.Fail("repo", "add", "--", name, h.Path("refused")), "cannot name a repository")
	}
	h.Run("repo", "add", "склад", h.Path(strings.ReplaceAll(markup, "/", "")))
	h.Run("job", "add", "日記", "cmd:"+markup, "--repo", "склад")
	h.Run("job", "run", "日記")
	download := s.post("/points/"+url.PathEscape("日記")+"/download", nil, "Authorization", "Bearer "+h.Token("token"))
	assert.Equal(t, "data\n", download.Body)
	assert.NotContains(t, download.Header.Get("Content-Disposition"), "/")

	b := s.browse()
	for _, path := range []string{"/", "/jobs", "/jobs/new", "/jobs/日記", "/jobs/日記/edit", "/points/日記", "/points/日記/restore", "/repositories", "/repositories/склад"} {
		b.open(path)
		b.see("main", "<img id=injected>")
		b.until(`!document.querySelector("#injected")`)
	}
}
