package fleet_test

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/e2e/natstest"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/bus"
)

func TestAnEmbeddedLogMovesToAnOutsideServer(t *testing.T) {
	t.Parallel()
	harness.Need(t, "nats")
	c := newCentral(t)
	c.Source("data", "echo data")
	before := c.JSON[app.Task]("backup", "cmd:data", "--to", "repo")
	outside := natstest.Start(t, 1, bus.Accounts("synvault", strconv.Quote(password), nil))

	old := c.Serve("--services", "catalog")
	c.Env = []string{"XDG_CONFIG_HOME=" + c.Path("config"), "OLD=" + c.url, "NEW=" + outside.URL(), "PASSWORD=" + password}
	lines := harness.Blocks(t, "docs/fleet.md", "sh")
	c.Shell(lines[len(lines)-1]).Succeed()
	old.Stop()

	require.NoError(t, os.RemoveAll(c.Path("state", "log")))
	require.NoError(t, os.WriteFile(c.ConfigFile(), fmt.Appendf(nil, "host = 'central'\n[bus]\nurl = %q\npassword = %q\n", outside.URL(), password), 0o600))
	c.Source("data", "echo data")
	assert.Contains(t, c.Serve().Stderr(), "cannot confirm that NATS has sync_interval: always")
	assert.Equal(t, before.JobID, c.JSON[app.Task]("job", "run", "data").JobID)
	assert.Len(t, c.Points(), 2)
}

func TestAHostJoinsThreeReplicasOverTLS(t *testing.T) {
	t.Parallel()
	certificate, key := certify(t)
	secure := fmt.Sprintf("tls {cert_file: %q, key_file: %q}\n", certificate, key)
	outside := natstest.Start(t, 3, secure+bus.Accounts("synvault", strconv.Quote(password), nil))
	settings := fmt.Sprintf("[bus]\nurl = %q\nreplicas = 3\npassword = %q", strings.ReplaceAll(outside.URL(), "nats:", "tls:"), password)
	assert.Contains(t, harness.New(t, settings).Fail("serve"), "certificate")

	c := harness.New(t, `host = "central"`, settings, fmt.Sprintf("tls_ca = %q\n[staging]\nlocation = %q", certificate, t.TempDir()))
	c.Serve()
	kvm2 := addHost(c, "kvm2")
	kvm2.Source("data", "echo data")
	accounts := strings.ReplaceAll(c.Run("host", "accounts"), "$SYNVAULT_BUS_PASSWORD", strconv.Quote(password))
	for range 2 {
		outside.Reload(secure + accounts)
	}
	join(c, kvm2)
	c.Run("backup", "cmd:data@kvm2", "--to", "repo")
	assert.Equal(t, "data\n", c.Run("restore", "data", "--output", "-"))
}
