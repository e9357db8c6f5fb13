package fleet_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/internal/app"
)

func TestTheNATSCommandsInTheManual(t *testing.T) {
	t.Parallel()
	harness.Need(t, "nats")
	c := newCentral(t)
	c.Env = []string{"XDG_CONFIG_HOME=" + c.Path("config")}
	c.Source("appdb", "echo data")
	c.Serve()
	c.Run("repo", "add", "local", "repo")
	c.Run("job", "add", "appdb", "cmd:appdb", "--repo", "local")
	lines := harness.Blocks(t, "docs/events.md", "sh")
	require.Len(t, lines, 4)
	login, subscribe, publish, next := lines[0], lines[1], lines[2], lines[3]
	c.Env = append(c.Env, "FLAGS="+c.Shell(login+`echo -n "$FLAGS"`).Succeed())

	harness.Wait(t, "the login", func() bool { return strings.Contains(c.Shell(next).Wait().Stdout, "synvault.installation.created.v1") })
	live := c.Shell("exec " + subscribe)
	harness.Wait(t, "the subscriptions", func() bool { return strings.Contains(live.Stdout()+live.Stderr(), "restore.requested") })
	c.Shell(publish).Succeed()
	harness.Wait(t, "the point", func() bool { return len(c.Points()) == 1 })
	c.Run("restore", "appdb", "--output", "-")
	seen := live.Succeed()
	for _, kind := range []string{"run.requested", "snapshot.taken", "stream.uploaded", "manifest.committed", "restore.requested"} {
		assert.Contains(t, seen, `"type":"synvault.`+kind+`.v1"`)
	}

	_, js := c.trusted()
	assert.NotZero(t, c.Shell("nats $FLAGS stream purge --force SYNVAULT_LOG").Wait().Status)
	assert.EqualValues(t, 1, logState(t, js).FirstSeq)
	assert.Contains(t, c.Run("events", "--all"), "manifest.committed.central.")
}

func TestTheExampleSubscriberMissesNothingWhileItIsAway(t *testing.T) {
	t.Parallel()
	c := newCentral(t)
	c.Source("appdb", "echo data")
	c.Serve()
	c.StartProgram("env", "CGO_ENABLED=0", "go", "build", "-C", filepath.Join(harness.Checkout(), "examples", "subscriber"), "-o", c.Path("subscriber")).Succeed()
	args := append(strings.Fields(c.Run("events", "login", "audit")), "audit")

	for range 2 {
		point := string(c.JSON[app.Task]("backup", "cmd:appdb", "--to", "repo").ID)
		subscriber := c.StartProgram(c.Path("subscriber"), args...)
		_, js := c.trusted()
		harness.Wait(t, "every event to be acknowledged", func() bool {
			require.False(t, subscriber.Exited(), subscriber.Stderr())
			consumer, err := js.Consumer(t.Context(), "SYNVAULT_LOG", "reader-audit")
			return err == nil && consumer.CachedInfo().NumPending+uint64(consumer.CachedInfo().NumAckPending) == 0
		})
		subscriber.Kill()
		assert.Equal(t, fmt.Sprintf("%s cmd:appdb 5 bytes\n", point), subscriber.Stdout())
	}
}

func TestAGibibyteOfBackupPutsLittleOnTheBus(t *testing.T) {
	t.Parallel()
	c := newCentral(t)
	c.Source("big", "head -c 1073741824 /dev/zero")
	c.Serve()
	c.Run("repo", "add", "local", "repo")
	c.Run("job", "add", "big", "cmd:big", "--repo", "local")
	conn, _ := c.trusted()
	everything, err := conn.SubscribeSync(">")
	require.NoError(t, err)
	require.NoError(t, conn.Flush())

	require.EqualValues(t, 1<<30, c.JSON[app.Task]("job", "run", "big").BytesTransferred)
	require.NoError(t, conn.Flush())
	count, _, err := everything.Pending()
	require.NoError(t, err)
	bytes := 0
	for range count {
		message, err := everything.NextMsg(harness.Patience)
		require.NoError(t, err)
		// What a client and the server say to keep a subscription alive grows with time, not with bytes.
		if !strings.HasPrefix(message.Subject, "$JS.") && !strings.HasPrefix(message.Subject, "_INBOX.") {
			bytes += len(message.Subject) + len(message.Data)
		}
	}
	t.Logf("%d bytes published", bytes)
	assert.Greater(t, bytes, 1<<10)
	assert.Less(t, bytes, 100<<10)
}

func TestFollowingEventsNeedsAServer(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	h.Source("data", "echo data")
	assert.Contains(t, h.Fail("events", "--follow"), "synvault serve")

	h.Serve()
	follower := h.Start("events", "--follow")
	h.Run("backup", "cmd:data", "--to", "repo")
	harness.Wait(t, "the commit", func() bool { return strings.Contains(follower.Stdout(), "manifest.committed") })
}
