package unattended

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/pkg/events"
)

// oneYear is a policy that keeps one of a test's points, even across midnight.
var oneYear = []string{"--keep-daily=0", "--keep-weekly=0", "--keep-monthly=0", "--keep-yearly=1"}

func keepOne(h *harness.Host) { h.Run(append([]string{"job", "edit", "db"}, oneYear...)...) }

func listed(h *harness.Host) (ids []string) {
	for _, point := range h.Points() {
		ids = append(ids, string(point.ID))
	}
	return ids
}

func TestPinsTheSwitchAndExpiry(t *testing.T) {
	h := newHost(t)
	h.Serve()
	pinned, _ := backUp(h, "repo")
	byHand, _ := backUp(h, "repo")
	backUp(h, "repo")
	newest, _ := backUp(h, "repo")
	keepOne(h)
	h.Run("point", "pin", pinned)

	h.Run("prune", "--pause")
	assert.Contains(t, h.Fail("prune", "db"), "paused")
	assert.Contains(t, h.Fail("point", "delete", byHand), "paused")
	assert.Equal(t, events.TopicPruningPaused, status(h).Warnings[0].Topic)
	var reasons []string
	for _, verdict := range h.JSON[[]events.Verdict]("prune", "db", "--dry-run") {
		reason, _, _ := strings.Cut(verdict.Reason, ",")
		reasons = append(reasons, reason)
	}
	assert.Equal(t, []string{"pinned", "no rule keeps it or its chain", "no rule keeps it or its chain", "the newest good point"}, reasons)
	assert.Len(t, listed(h), 4)

	h.Run("prune", "--resume")
	assert.Contains(t, h.Fail("point", "delete", pinned), "pinned")
	assert.Contains(t, h.Fail("point", "delete", newest), "newest good point")
	h.Run("point", "delete", byHand)
	assert.NotContains(t, listed(h), byHand)
	h.Run("prune", "db")
	assert.Equal(t, []string{pinned, newest}, listed(h))

	assert.Contains(t, h.Fail("prune", "db", "--expire"), "still exists")
	h.Run("job", "delete", "db")
	h.Run("prune", "db", "--expire")
	assert.Equal(t, []string{pinned}, listed(h))
	h.Run("point", "unpin", pinned)
	h.Run("prune", "db", "--expire")
	assert.Empty(t, listed(h))
	assert.Empty(t, h.Strays(h.Path("repo"), nil))
}

func TestAnEmptyPolicyIsRefusedAndAnOmittedOneIsUnchanged(t *testing.T) {
	h := newHost(t)
	server := h.Serve()
	backUp(h, "repo")
	put := func(body string) error {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPut, "/v1/backup/jobs/db", strings.NewReader(body))
		require.NoError(t, err)
		request.Header.Set("Content-Type", "application/json")
		response, err := server.Client.Do(request)
		if err != nil {
			return err
		}
		return response.Body.Close()
	}
	assert.Error(t, put(`{"retention": {}}`))
	assert.Equal(t, events.CodeInvalidRetention, events.CodeOf(put(`{"retention": {"daily": 0, "weekly": 0, "monthly": 0, "yearly": 0}}`)))
	require.NoError(t, put(`{"full_every": 3}`))
	assert.Equal(t, app.BackupRetentionPolicy{Daily: 7, Weekly: 4, Monthly: 6, Yearly: 1}, h.JSON[[]app.Job]("job", "list")[0].Retention)
}
