package fleet_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/internal/bus"
	"github.com/synvault/synvault/pkg/events"
)

func TestAHostsLoginReachesOnlyItsOwn(t *testing.T) {
	t.Parallel()
	c := newCentral(t)
	server := c.Serve()
	mine, theirs := addHost(c.Host, "mine"), addHost(c.Host, "theirs")
	mine.Source("own", "echo own")
	theirs.Source("private", "cat gate")
	require.NoError(t, syscall.Mkfifo(theirs.Path("gate"), 0o600))
	own := join(c.Host, mine)
	join(c.Host, theirs)
	c.Run("backup", "cmd:own@mine", "--to", "repo")
	own.Stop()

	conn, err := dial(load(mine).Bus)
	require.NoError(t, err)
	defer conn.Close()

	t.Run("the JetStream API", func(t *testing.T) {
		for _, prefix := range []string{"$JS.API", bus.APIPrefix} {
			for _, call := range []string{
				"STREAM.PURGE.SYNVAULT_LOG", "STREAM.DELETE.SYNVAULT_LOG", "STREAM.MSG.DELETE.SYNVAULT_LOG", "STREAM.MSG.GET.SYNVAULT_LOG",
				"DIRECT.GET.SYNVAULT_LOG", "CONSUMER.CREATE.SYNVAULT_LOG.new", "CONSUMER.MSG.NEXT.SYNVAULT_LOG.host-theirs",
				"CONSUMER.DELETE.SYNVAULT_LOG.host-theirs", "STREAM.MSG.GET.SYNVAULT_SEGMENTS",
			} {
				body := `{"seq":1}`
				if strings.Contains(call, "CREATE") {
					body = `{"stream_name":"SYNVAULT_LOG","config":{"durable_name":"new"}}`
				}
				reply, err := conn.Request(prefix+"."+call, []byte(body), harness.Patience)
				if err == nil {
					assert.Contains(t, string(reply.Data), "JetStream not enabled for account", call)
				} else {
					assert.ErrorIs(t, err, nats.ErrNoResponders, call)
				}
			}
		}
	})

	// A subscription to everything would keep the stopped host's last pull alive, to take its events.
	confined, err := jetstream.NewWithAPIPrefix(conn, bus.APIPrefix)
	require.NoError(t, err)
	harness.Wait(t, "the stopped host's pull to lapse", func() bool {
		consumer, err := confined.Consumer(t.Context(), bus.LogStream, "host-mine")
		require.NoError(t, err)
		return consumer.CachedInfo().NumWaiting == 0
	})
	overheard, err := conn.SubscribeSync(">")
	require.NoError(t, err)
	require.NoError(t, conn.Flush())

	backup := c.Start("backup", "cmd:private@theirs", "--to", "repo")
	gate, err := os.OpenFile(theirs.Path("gate"), os.O_WRONLY, 0)
	require.NoError(t, err)
	run, point := c.Runs("private")[0], c.Points("own")[0]
	trusted, js := c.trusted()
	before := logState(t, js)

	// What the server handles in order has all been handled once this is answered.
	settle := func() {
		_, err := confined.Consumer(t.Context(), bus.LogStream, "host-mine")
		require.NoError(t, err)
	}

	t.Run("reports, events and commands", func(t *testing.T) {
		leaked, err := trusted.SubscribeSync("report.theirs")
		require.NoError(t, err)
		require.NoError(t, trusted.Flush())
		failure := events.Event{Host: "theirs", Owner: events.Owner(run.JobID), Payload: events.Ended{
			Task: events.Task{ID: run.ID, Noun: events.TaskRun}, State: events.Failed, Error: &events.Error{Code: events.CodeInternal},
		}}
		restore := events.Event{Host: "mine", Owner: events.Owner(point.JobID), Payload: events.RestoreRequested{
			Request: events.Request{ID: events.NewTaskID(), JobID: point.JobID, RepositoryID: point.RepositoryID}, Point: events.Point{ID: point.ID},
		}}
		for _, event := range []events.Event{failure, restore} {
			body, err := json.Marshal(event)
			require.NoError(t, err)
			require.NoError(t, conn.Publish(event.Subject(), body))
			require.NoError(t, conn.Publish("report.theirs", body))
			// The stream's answer to this one would purge the log, if it got there.
			require.NoError(t, conn.PublishRequest("report.mine", "$JS.API.STREAM.PURGE.SYNVAULT_LOG", []byte("{}")))
			require.NoError(t, conn.Publish("report.mine", body))
		}
		require.NoError(t, conn.Publish(events.RunCommandSubject, []byte(`{"job":"own"}`)))
		harness.Wait(t, "both reports to be refused", func() bool {
			return strings.Contains(server.Stderr(), "host mine may not report run.failed") &&
				strings.Contains(server.Stderr(), "restore.requested is not a step of a task")
		})
		settle()
		require.NoError(t, trusted.Flush())
		pending, _, err := leaked.Pending()
		require.NoError(t, err)
		assert.Zero(t, pending)
	})

	t.Run("a segment of another's run", func(t *testing.T) {
		receipts, err := conn.SubscribeSync("receipt.mine.*")
		require.NoError(t, err)
		segment, err := json.Marshal(bus.Segment{Task: run.ID, Serial: 1, Size: 1})
		require.NoError(t, err)
		require.NoError(t, conn.Publish(fmt.Sprintf("segment.mine.%s.run.%s.1", run.RepositoryID, run.ID), segment))
		receipt, err := receipts.NextMsg(harness.Patience)
		require.NoError(t, err)
		assert.Contains(t, string(receipt.Data), "no such transfer")
	})

	after := logState(t, js)
	assert.Equal(t, []uint64{before.FirstSeq, before.LastSeq, before.Msgs}, []uint64{after.FirstSeq, after.LastSeq, after.Msgs})
	require.NoError(t, gate.Close())
	require.Zero(t, backup.Wait().Status)

	t.Run("its own consumer, wound back", func(t *testing.T) {
		reset, err := confined.ResetConsumerToSequence(t.Context(), bus.LogStream, "host-mine", 1)
		require.NoError(t, err)
		require.Positive(t, reset.NumPending)
		consumer, err := confined.Consumer(t.Context(), bus.LogStream, "host-mine")
		require.NoError(t, err)
		batch, err := consumer.Fetch(int(reset.NumPending), jetstream.FetchMaxWait(time.Minute))
		require.NoError(t, err)
		read := 0
		for message := range batch.Messages() {
			assert.Equal(t, "mine", strings.Split(message.Subject(), ".")[2])
			read++
		}
		assert.EqualValues(t, reset.NumPending, read)
	})

	t.Run("all that it could overhear", func(t *testing.T) {
		// The subscription also gets what this connection sent.
		settle()
		pending, _, err := overheard.Pending()
		require.NoError(t, err)
		require.Positive(t, pending)
		for range pending {
			message, err := overheard.NextMsg(harness.Patience)
			require.NoError(t, err)
			assert.NotContains(t, string(message.Data), "private", message.Subject)
			assert.NotRegexp(t, `^(segment|receipt|progress|heartbeat)\.theirs`, message.Subject)
		}
	})
}
