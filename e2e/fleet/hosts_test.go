package fleet_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/pkg/events"
)

func TestOneMachineGrowsIntoSeveralOverTLS(t *testing.T) {
	t.Parallel()
	c := central{Host: harness.New(t, `host = "central"`)}
	c.Source("old", "echo before")
	before := c.JSON[app.Task]("backup", "cmd:old", "--to", "repo")
	assert.Contains(t, c.Fail("host", "add", "kvm2"), "bus.listen")
	assert.NoFileExists(t, c.Path("kvm2.toml"))

	certificate, key := certify(t)
	c.open(fmt.Sprintf("tls_cert = %q\ntls_key = %q\ntls_ca = %[1]q\n[api]\ntls_cert = %[1]q\ntls_key = %[2]q", certificate, key))
	server := c.Serve()
	kvm2 := addHost(c.Host, "kvm2")
	kvm2.Source("new", "echo after")
	join(c.Host, kvm2)

	assert.Equal(t, before.JobID, c.JSON[app.Task]("job", "run", "old").JobID)
	assert.Equal(t, "before\n", c.Run("restore", before.ID.Short(), "--output", "-"))
	assert.EqualValues(t, "kvm2", c.JSON[app.Task]("backup", "cmd:new@kvm2", "--to", "repo").Host)
	assert.EqualValues(t, "kvm2", c.JSON[app.Task]("drill", "new").Host)

	assert.Contains(t, kvm2.Fail("points"), "--server")
	require.True(t, strings.HasPrefix(server.URL, "https://"))
	kvm2.Env = []string{"SYNVAULT_TOKEN=" + c.Token("token")}
	assert.Contains(t, kvm2.Fail("points", "--server", server.URL), "certificate")
	kvm2.Env = append(kvm2.Env, "SSL_CERT_FILE="+certificate)
	assert.Equal(t, "after\n", kvm2.Run("restore", "new", "--output", "-", "--server", server.URL))
	kvm2.Env = append(kvm2.Env, "SYNVAULT_SERVER="+server.URL)
	assert.Regexp(t, `repository repo +ok`, kvm2.Run("doctor"), "the variable does what the flag does")
}

func TestDrainWaitsAndRevokeShutsOut(t *testing.T) {
	t.Parallel()
	c := newCentral(t)
	c.Serve()
	kvm2 := addHost(c.Host, "kvm2")
	kvm2.Source("gated", "cat gate")
	require.NoError(t, syscall.Mkfifo(kvm2.Path("gate"), 0o600))
	join(c.Host, kvm2)
	assert.Contains(t, c.Fail("host", "add", "kvm2", "--output", "again"), "already has a login")
	assert.Contains(t, c.Fail("host", "add", "central"), "central services")

	backup := c.Start("backup", "cmd:gated@kvm2", "--to", "repo")
	gate, err := os.OpenFile(kvm2.Path("gate"), os.O_WRONLY, 0)
	require.NoError(t, err)
	drain := c.Start("host", "drain", "kvm2")
	harness.Wait(t, "the drain", func() bool { return c.JSON[[]app.Host]("host", "list")[1].Status == "drained" })
	assert.False(t, drain.Exited())
	require.NoError(t, gate.Close())
	assert.Zero(t, drain.Wait().Status)
	assert.Zero(t, backup.Wait().Status)
	assert.Contains(t, c.Fail("job", "run", "gated"), "drained")

	c.Run("host", "drain", "kvm2", "--undo")
	assert.Equal(t, events.Completed, c.JSON[app.Task]("drill", "gated").State)

	c.Run("host", "revoke", "kvm2")
	harness.Wait(t, "the login to fail", func() bool {
		conn, err := dial(load(kvm2).Bus)
		conn.Close()
		return err != nil
	})
	assert.Contains(t, c.Fail("job", "run", "gated"), "revoked")
	assert.Len(t, c.Points("gated"), 1)
}
