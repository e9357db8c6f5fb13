package console

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/app"
)

// pages follows a list to its end, and returns the names on each page, or else the ids.
func (s *site) pages(list string) (pages [][]string) {
	s.t.Helper()
	for after := ""; ; {
		reply := s.get("/v1/backup/" + list + "&after=" + url.QueryEscape(after))
		require.Equal(s.t, http.StatusOK, reply.Status, reply.Body)
		var page app.Page[struct{ ID, Name string }]
		require.NoError(s.t, json.Unmarshal([]byte(reply.Body), &page))
		var names []string
		for _, item := range page.Items {
			names = append(names, cmp.Or(item.Name, item.ID))
		}
		if pages = append(pages, names); page.Next == "" {
			return pages
		}
		require.NotEqual(s.t, after, page.Next, "%s does not move on", list)
		after = page.Next
	}
}

func TestListsArePagedAndFiltered(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	s := serve(t, h)
	h.Run("repo", "add", "near", h.Path("near"))
	h.Run("repo", "add", "far", h.Path("far"))
	h.Run("job", "add", "a", "cmd:notes", "--repo", "near")
	h.Run("job", "add", "b", "cmd:notes", "--repo", "far")
	h.Run("job", "add", "c", "cmd:notes", "--repo", "near")
	var runs []string
	for _, job := range []string{"a", "b", "a", "c", "a"} {
		runs = append(runs, string(h.JSON[app.Task]("job", "run", job).ID))
	}

	for list, want := range map[string][][]string{
		"jobs?limit=2":                             {{"a", "b"}, {"c"}},
		"jobs?limit=3":                             {{"a", "b", "c"}},
		"jobs?host=kvm1":                           {{"a", "b", "c"}},
		"jobs?host=kvm2":                           {nil},
		"repositories?limit=1":                     {{"far"}, {"near"}},
		"restore-points?limit=2":                   slices.Collect(slices.Chunk(runs, 2)),
		"restore-points?limit=2&job=a":             {{runs[0], runs[2]}, {runs[4]}},
		"restore-points?limit=1&repository=far":    {{runs[1]}},
		"restore-points?limit=3&newest_first=true": {{runs[4], runs[3], runs[2]}, {runs[1], runs[0]}},
		"tasks?limit=3&kind=backup.run":            {{runs[4], runs[3], runs[2]}, {runs[1], runs[0]}},
		"tasks?limit=2&kind=backup.run&job=a":      {{runs[4], runs[2]}, {runs[0]}},
		"tasks?state=failed":                       {nil},
		"tasks?kind=backup.run&since=" + runs[2]:   {{runs[4], runs[3]}},
	} {
		assert.Equal(t, want, s.pages(list), list)
	}
}

func TestRequestsPastTheStatedLimitsAreRefused(t *testing.T) {
	t.Parallel()
	s := serve(t, newHost(t))
	assert.Equal(t, http.StatusOK, s.get("/v1/backup/jobs?limit=1000").Status)
	for query, cause := range map[string]string{"limit=1001": "1000", "limit=0": "limit", "limt=5": "limt"} {
		reply := s.get("/v1/backup/jobs?" + query)
		assert.Equal(t, http.StatusBadRequest, reply.Status, query)
		assert.Contains(t, reply.Body, cause)
	}
	reply := s.server.Send(http.MethodPost, "/v1/backup/jobs", `{"name": "`+strings.Repeat("a", 1<<20)+`"}`,
		"Authorization", "Bearer "+s.Token("token"), "Content-Type", "application/json")
	assert.Equal(t, http.StatusRequestEntityTooLarge, reply.Status, reply.Body)
}
