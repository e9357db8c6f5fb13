package fleet_test

import (
	"os"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/internal/app"
)

func TestOldHistoryIsFoldedAwayAndNothingLiveIsLost(t *testing.T) {
	t.Parallel()
	c := newCentral(t, "[limits]\nhistory = '4s'")
	server := c.Serve()
	kvm2 := addHost(c.Host, "kvm2")
	kvm2.Source("data", "echo data")
	host := join(c.Host, kvm2)
	for range 3 {
		c.Run("backup", "cmd:data@kvm2", "--to", "repo")
	}
	c.Run("point", "pin", "data")
	_, js := c.trusted()
	last := logState(t, js).LastSeq
	answers := func() []string {
		return []string{c.Run("points", "--json"), c.Run("job", "list", "--json"), c.Run("repo", "list", "--json")}
	}
	want := answers()

	harness.Wait(t, "the events to go", func() bool { return logState(t, js).FirstSeq > last })
	assert.Equal(t, want, answers())
	assert.Len(t, c.Runs(), 1, "a job keeps its latest run")

	host.Stop()
	server.Stop()
	require.NoError(t, os.RemoveAll(c.Path("state", "catalog")))
	c.Serve()
	assert.Equal(t, want, answers(), "rebuilt from the checkpoint")

	// The host can no longer read that its job was created.
	join(c.Host, kvm2)
	assert.Empty(t, c.JSON[app.Task]("job", "run", "data").Warnings)
	assert.Len(t, c.Points(), 4)
	c.Run("verify")
}

func TestAnEventOfANewerVersionIsParkedAndKept(t *testing.T) {
	t.Parallel()
	c := newCentral(t, "[limits]\nhistory = '1s'")
	c.Source("data", "echo data")
	server := c.Serve()
	job := c.JSON[app.Task]("backup", "cmd:data", "--to", "repo").JobID
	_, js := c.trusted()
	ack, err := js.Publish(t.Context(), "job.updated.central."+string(job),
		[]byte(`{"specversion":"1.0","id":"newer","type":"synvault.job.updated.v2","data":{}}`), jetstream.WithMsgID("newer"))
	require.NoError(t, err)

	c.Run("job", "run", "data")
	assert.Contains(t, server.Stderr(), "synvault.job.updated.v2")
	harness.Wait(t, "a fold to be refused", func() bool { return strings.Contains(server.Stderr(), "this version cannot read") })
	assert.LessOrEqual(t, logState(t, js).FirstSeq, ack.Sequence)
}
