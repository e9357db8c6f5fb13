// Package unattended tests what synvault does while nobody looks: schedules,
// retries, verification, pruning and alerts.
package unattended

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/bus"
	"github.com/synvault/synvault/internal/health"
	"github.com/synvault/synvault/pkg/events"
)

// eager is a scheduler that waits for nothing.
const eager = "[scheduler]\nboot_grace_secs = 0\ncatchup_jitter_secs = 0\nretry_delay_secs = 1\nverify_after_secs = 0"

// newHost returns a host whose source cmd:db is the file "data".
func newHost(t *testing.T, config ...string) *harness.Host {
	t.Parallel()
	h := harness.New(t, config...)
	h.Source("db", "cat data")
	h.RandomFile("data", 1000)
	return h
}

// backUp makes a point of new data, and returns its id and the data.
func backUp(h *harness.Host, to string) (point string, data string) {
	data = string(h.RandomFile("data", 1000))
	h.Run("backup", "cmd:db", "--to", to)
	points := h.Points("db")
	return string(points[len(points)-1].ID), data
}

// status returns the report, having checked that the exit status goes with it.
func status(h *harness.Host) (report health.Report) {
	result := h.Try("status", "--json")
	require.NoError(h.T, json.Unmarshal([]byte(result.Stdout), &report), result.Stderr)
	require.Equal(h.T, report.Healthy, result.Status == 0)
	return report
}

func scheduledRuns(h *harness.Host, job string) []app.Task {
	return slices.DeleteFunc(h.Runs(job), func(run app.Task) bool { return run.Initiator != events.ByScheduler })
}

// missThreeSlots appends the event that `job edit --cron` would have appended
// three days ago, for a daily slot that was last due two hours ago.
func missThreeSlots(t *testing.T, conn *nats.Conn, job events.JobID) {
	js, err := jetstream.New(conn)
	require.NoError(t, err)
	log, err := js.Stream(t.Context(), bus.LogStream)
	require.NoError(t, err)
	message, err := log.GetLastMsgForSubject(t.Context(), "job.created.*."+string(job))
	require.NoError(t, err)
	var event events.Event
	require.NoError(t, json.Unmarshal(message.Data, &event))

	edit, last := events.JobUpdated(event.Payload.(events.JobCreated)), time.Now().UTC().Add(-2*time.Hour)
	edit.Job.Schedule = events.Schedule{Cron: fmt.Sprintf("%d %d * * *", last.Minute(), last.Hour()), Enabled: true, Timezone: "UTC"}
	event.ID, event.Time, event.Payload = uuid.NewString(), time.Now().Add(-72*time.Hour), edit
	body, err := json.Marshal(event)
	require.NoError(t, err)
	_, err = js.Publish(t.Context(), event.Subject(), body, jetstream.WithMsgID(event.ID))
	require.NoError(t, err)
}

// missThreeSlotsOffline is [missThreeSlots] in the log of a host that is down.
func missThreeSlotsOffline(t *testing.T, h *harness.Host, job events.JobID) {
	options := &server.Options{JetStream: true, StoreDir: h.Path("state", "log"), DontListen: true, NoSigs: true}
	require.NoError(t, options.ProcessConfigString(bus.Accounts("test", `"test"`, nil)))
	embedded, err := server.NewServer(options)
	require.NoError(t, err)
	embedded.Start()
	defer embedded.WaitForShutdown()
	defer embedded.Shutdown()
	require.True(t, embedded.ReadyForConnections(harness.Patience))
	conn, err := nats.Connect("", nats.InProcessServer(embedded), nats.UserInfo("test", "test"))
	require.NoError(t, err)
	defer conn.Close()
	missThreeSlots(t, conn, job)
}
