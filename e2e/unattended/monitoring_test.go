package unattended

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/internal/health"
)

func TestDamageThatNobodyLooksForIsFoundAndTold(t *testing.T) {
	alerts := listen(t)
	h := newHost(t, eager, alerts.config)
	backUp(h, "repo")
	assert.True(t, status(h).Healthy)
	stream := harness.StreamFile(t, h.Path("repo"), h.Points()[0], 0)
	harness.FlipByte(t, stream)

	server := h.Serve()
	alerts.await("firing damage db")
	assert.Equal(t, health.Damaged, status(h).Jobs[0].Standing)
	screen := h.Try("status")
	assert.Equal(t, 1, screen.Status)
	assert.Contains(t, screen.Stdout, "problem: job db has 1 damaged point in repository repo")

	metrics := server.Send(http.MethodGet, "/metrics", "", "Authorization", "Bearer "+h.Token("token-read-only"))
	assert.Equal(t, http.StatusOK, metrics.Status)
	assert.Contains(t, metrics.Body, `synvault_job_unusable_points{backup_job="db"} 1`)
	for path, want := range map[string]int{"/healthz": http.StatusOK, "/readyz": http.StatusOK, "/metrics": http.StatusUnauthorized} {
		assert.Equal(t, want, server.Send(http.MethodGet, path, "").Status, path)
	}

	harness.FlipByte(t, stream)
	h.Run("verify")
	alerts.await("resolved damage db")
	assert.True(t, status(h).Healthy)
}

func TestDamageIsRepairedFromTheCopy(t *testing.T) {
	h := newHost(t, eager)
	h.Run("repo", "add", "first", "first")
	h.Run("repo", "add", "second", "second")
	h.Run("job", "add", "db", "cmd:db", "--repo", "first", "--copy-to", "second")
	point, data := backUp(h, "first")
	harness.FlipByte(t, harness.StreamFile(t, h.Path("first"), h.Points()[0], 0))

	h.Serve()
	harness.Wait(t, "the repair", func() bool {
		listed := h.Points()[0]
		return listed.VerifiedAt != nil && listed.Status == "stored"
	})
	assert.Equal(t, data, h.Run("restore", point, "--repo", "first", "--output", "-"))
	assert.True(t, status(h).Healthy)
}

func TestStoredVerifiedAndDrilledAreSeparateFacts(t *testing.T) {
	h := newHost(t, eager)
	backUp(h, "repo")
	h.Run("job", "edit", "db", "--drill-days", "7", "--verify-days", "0")
	assert.Nil(t, h.Points()[0].DrilledAt)

	h.Serve()
	harness.Wait(t, "the drill", func() bool { return h.Points()[0].DrilledAt != nil })
	assert.Nil(t, h.Points()[0].VerifiedAt)
	assert.NotZero(t, status(h).Jobs[0].DrilledAt)
}

func TestAlertTestPostsToWebhooksAndPingsNobody(t *testing.T) {
	alerts := listen(t)
	h := newHost(t)
	assert.Contains(t, h.Fail("alert", "test"), "alerts.webhooks")
	h.Configure(alerts.config)
	assert.Equal(t, "Delivered to webhook 1.\n", h.Run("alert", "test"))
	assert.Equal(t, 1, alerts.count("noted test "))
	assert.Zero(t, alerts.count("ping"))
}
