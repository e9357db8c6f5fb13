package unattended

import (
	"fmt"
	"os"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/e2e/natstest"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/health"
	"github.com/synvault/synvault/pkg/events"
)

func TestAServerStoppedOverThreeSlotsCatchesUpOnce(t *testing.T) {
	alerts := listen(t)
	h := newHost(t, eager, alerts.config)
	server := h.Serve()
	h.Run("repo", "add", "local", "repo")
	job := h.JSON[app.Job]("job", "add", "db", "cmd:db", "--repo", "local")
	server.Stop()

	missThreeSlotsOffline(t, h, job.ID)
	assert.Equal(t, health.Overdue, status(h).Jobs[0].Standing)
	assert.Empty(t, h.Runs("db"), "a command fires no schedule")

	server = h.Serve()
	alerts.await("ping")
	// The scheduler has had further rounds by the time that it has verified the point.
	harness.Wait(t, "the verification", func() bool { return h.Points()[0].VerifiedAt != nil })
	server.Stop()

	runs := h.Runs("db")
	require.Len(t, runs, 1)
	assert.True(t, runs[0].CatchUp)
	assert.Equal(t, events.ByScheduler, runs[0].Initiator)
	assert.Equal(t, health.Protected, status(h).Jobs[0].Standing)
	assert.Equal(t, 1, alerts.count("ping"))
}

func TestAScheduledRunThatIsKilledIsRetried(t *testing.T) {
	h := newHost(t, eager)
	h.Source("slow", "test -e started && exec cat data; touch started; exec sleep 600")
	h.Run("repo", "add", "local", "repo")
	missThreeSlotsOffline(t, h, h.JSON[app.Job]("job", "add", "slow", "cmd:slow", "--repo", "local").ID)
	server := h.Serve()
	harness.Wait(t, "the run", func() bool { return harness.Exists(h.Path("started")) })
	server.Kill()

	h.Serve()
	harness.Wait(t, "the retry", func() bool { return len(h.Points()) == 1 })
	runs := scheduledRuns(h, "slow")
	require.Len(t, runs, 2)
	assert.Equal(t, events.Interrupted, runs[1].State)
}

func TestTwoSchedulersRunEachSlotAndSendEachAlertOnce(t *testing.T) {
	alerts, bus := listen(t), natstest.Start(t, 1, natstest.OneAccount)
	config := []string{bus.BusConfig(bus.URL()), eager, alerts.config}
	h := newHost(t, config...)
	h.Serve()
	harness.New(t, config...).Serve("--services", "scheduler")
	conn, err := nats.Connect(bus.URL(), nats.UserInfo(natstest.User, natstest.Password))
	require.NoError(t, err)
	defer conn.Close()

	h.Run("repo", "add", "local", "repo")
	var jobs []app.Job
	for i := range 5 {
		jobs = append(jobs, h.JSON[app.Job]("job", "add", fmt.Sprint("db", i), "cmd:db", "--repo", "local"))
	}
	for _, job := range jobs {
		missThreeSlots(t, conn, job.ID)
	}
	harness.Wait(t, "the pings", func() bool { return alerts.count("ping") >= len(jobs) })

	require.NoError(t, os.Remove(h.Path("data")))
	h.Fail("job", "run", "db0")
	alerts.await("firing failure db0")
	h.RandomFile("data", 1000)
	h.Run("job", "run", "db0")
	alerts.await("resolved failure db0")
	harness.Wait(t, "the last ping", func() bool { return alerts.count("ping") > len(jobs) })

	for _, job := range jobs {
		assert.Len(t, scheduledRuns(h, job.Name), 1)
	}
	assert.Equal(t, 1, alerts.count("firing failure db0"))
	assert.Equal(t, 1, alerts.count("resolved failure db0"))
	assert.Equal(t, len(jobs)+1, alerts.count("ping"))
}

func TestSchedulesAndPoliciesAreCheckedAndShown(t *testing.T) {
	h := newHost(t)
	h.Serve()
	h.Run("repo", "add", "local", "repo")
	add := []string{"job", "add", "db", "cmd:db", "--repo", "local"}
	for reason, flags := range map[string][]string{
		"never runs":        {"--cron", "0 0 30 2 *"},
		"five fields":       {"--cron", "0 2 * * * *"},
		"unknown time zone": {"--cron", "@daily", "--timezone", "Mars/Olympus"},
		"all zeros":         {"--keep-daily=0", "--keep-weekly=0", "--keep-monthly=0", "--keep-yearly=0"},
	} {
		assert.Contains(t, h.Fail(append(add, flags...)...), reason)
	}
	h.Run(add...)
	assert.Contains(t, h.Fail("job", "next", "db"), "no schedule")

	h.Run("job", "edit", "db", "--cron", "0 2 * * *", "--timezone", "America/New_York")
	assert.Equal(t, []string{"2027-03-14T03:00:00-04:00", "2027-03-15T02:00:00-04:00"},
		h.JSON[[]string]("job", "next", "db", "--after", "2027-03-13T03:00:00-05:00", "--count", "2"))
	assert.Len(t, h.JSON[[]string]("job", "next", "db"), 5)
	assert.Contains(t, h.Fail("job", "next", "db", "--after", "9999-12-30T00:00:00Z"), "past the year")
	h.Fail("job", "next", "db", "--count", "1000000")
}
