package fleet_test

import (
	"fmt"
	"os"
	"strconv"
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
	before := harness.JSON[app.Task](c.Host, "backup", "cmd:data", "--to", "repo")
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
	assert.Equal(t, before.JobID, harness.JSON[app.Task](c.Host, "job", "run", "data").JobID)
	assert.Len(t, c.Points(), 2)
}
