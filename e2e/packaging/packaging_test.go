// Package packaging_test uses synvault as it is shipped.
package packaging_test

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"testing"

	"github.com/nats-io/nats-server/v2/conf"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/internal/bus"
)

func roundTrip(h *harness.Host, program string) {
	h.Source("data", "echo data")
	h.StartProgram(program, "backup", "cmd:data", "--to", "repo").Succeed()
	assert.Equal(h.T, "data\n", h.StartProgram(program, "restore", "data", "--output", "-").Succeed())
}

func TestThePackageWorksAndItsPurgeKeepsKeysAndState(t *testing.T) {
	harness.Need(t, "dpkg-deb")
	h := harness.New(t)
	state := h.Path("root", "var", "lib", "synvault")
	h.Env = []string{"DIST=" + h.Path("dist"), "ARCHES=" + runtime.GOARCH, "VERSION=v1.2.3", "SYNVAULT_STATE=" + state}
	h.StartProgram(filepath.Join(harness.Checkout(), "deploy", "dist")).Succeed()

	const dpkg = "PATH=$PATH:/usr/sbin:/sbin dpkg --root=$PWD/root --log=$PWD/dpkg.log --force-not-root --force-script-chrootless "
	h.Shell("mkdir -p root/var/lib/dpkg/{info,updates}; touch root/var/lib/dpkg/status;" + dpkg + "--install dist/*.deb").Succeed()
	program := h.Path("root", "usr", "bin", "synvault")
	assert.Equal(t, "synvault 1.2.3\n", h.StartProgram(program, "version").Succeed())
	for _, file := range []string{"usr/share/man/man1/synvault-backup.1.gz", "usr/share/bash-completion/completions/synvault", "lib/systemd/system/synvault.service"} {
		assert.FileExists(t, h.Path("root", file))
	}
	roundTrip(h, program)

	kept := harness.Files(t, state)
	require.Contains(t, kept, filepath.Join(state, "keys", "mover.key"))
	h.Shell(dpkg + "--purge synvault").Succeed()
	assert.NoFileExists(t, program)
	assert.Equal(t, kept, harness.Files(t, state))
}

func TestGoInstallWorksFromAFreshClone(t *testing.T) {
	if !harness.Exists(filepath.Join(harness.Checkout(), ".git")) {
		t.Skip("this copy of the source is not a git checkout")
	}
	h := harness.New(t)
	h.Env = []string{"GOBIN=" + h.Path("bin"), "CGO_ENABLED=0", "CHECKOUT=" + harness.Checkout()}
	h.Shell(`git clone --quiet "$CHECKOUT" clone; (cd clone; go install ./cmd/synvault); rm -rf clone`).Succeed()
	roundTrip(h, h.Path("bin", "synvault"))
}

func deployed(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(harness.Checkout(), name))
	require.NoError(t, err)
	return string(text)
}

func TestTheNATSConfigIsSafeAndHasTheAccounts(t *testing.T) {
	t.Setenv("NATS_NAME", "nats1")
	t.Setenv("SYNVAULT_BUS_PASSWORD", "secret")
	parsed, err := conf.ParseFile(filepath.Join(harness.Checkout(), "deploy", "nats", "nats.conf"))
	require.NoError(t, err)
	assert.Subset(t, parsed["jetstream"], map[string]string{"sync_interval": "always"})
	assert.Contains(t, parsed["accounts"], "SYNVAULT")
	assert.Equal(t, bus.Accounts("synvault", "$SYNVAULT_BUS_PASSWORD", nil), deployed(t, "deploy/nats/synvault-accounts.conf"))
}

func TestTheDashboardAsksOnlyForDocumentedMetrics(t *testing.T) {
	names := regexp.MustCompile(`synvault_\w+`).FindAllString(deployed(t, "deploy/grafana/synvault.json"), -1)
	require.NotEmpty(t, names)
	for _, name := range names {
		assert.Contains(t, deployed(t, "docs/monitoring.md"), "`"+name+"`")
	}
}
