package metrics_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/health"
	"github.com/synvault/synvault/internal/metrics"
	"github.com/synvault/synvault/pkg/events"
)

func scrape(t *testing.T) string {
	t.Helper()
	response := httptest.NewRecorder()
	metrics.Handler(health.Report{
		Problems:     []events.Concern{{Topic: events.TopicDamage, Job: "web", JobID: "old"}, {Topic: events.TopicDamage, Job: "web", JobID: "new"}},
		Warnings:     []events.Concern{{Topic: events.TopicPruningPaused}},
		Jobs:         []health.JobHealth{{Name: "web", LastSuccess: health.Success{At: time.Unix(1234, 0), Millis: 2500}}, {Name: "new"}},
		Repositories: []health.RepositoryHealth{{Name: "nas", UsedBytes: 77}},
		Queue:        []health.Backlog{{Kind: events.TaskRun, Queued: 3}},
	}).ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	require.Equal(t, http.StatusOK, response.Code, response.Body.String())
	return response.Body.String()
}

func TestTheReportBecomesGauges(t *testing.T) {
	page := scrape(t)
	for _, line := range []string{
		`synvault_healthy 0`,
		`synvault_problem{backup_job="web",backup_job_id="old",database_cluster="",repository="",topic="damage"} 1`,
		`synvault_job_last_success_timestamp_seconds{backup_job="web"} 1234`,
		`synvault_job_last_success_timestamp_seconds{backup_job="new"} 0`,
		`synvault_job_last_success_duration_seconds{backup_job="web"} 2.5`,
		`synvault_repository_used_bytes{repository="nas"} 77`,
		`synvault_tasks_queued{kind="run"} 3`,
	} {
		assert.Contains(t, page, "\n"+line+"\n")
	}
}

func TestTheManualAndTheAlertRulesNameRealMetrics(t *testing.T) {
	names := func(text string) []string {
		return slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`synvault_\w+`).FindAllString(text, -1))))
	}
	namesIn := func(path string) []string {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		return names(string(text))
	}
	exported := names(scrape(t))
	assert.Equal(t, exported, namesIn("../../docs/monitoring.md"))
	assert.Subset(t, exported, namesIn("../../deploy/prometheus/alerts.yml"))
}
