//go:build lab

package vms

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/e2e/labtest"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/node"
	"github.com/synvault/synvault/pkg/events"
)

// These commands see every VM and pool of the host, so their tests run alone.

func filesWith(t *testing.T, dir, text string) (names []string) {
	t.Helper()
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.Contains(readFile(t, path), text) {
			names = append(names, entry.Name())
		}
		return err
	}))
	return names
}

func TestAHostsVMsAreProtectedRestoredAndRebound(t *testing.T) {
	h, pool := harness.New(t, "host = 'kvm1'"), labtest.Pool(t)
	disk := zvol(t, pool+"/web/web")
	l := layout{Devices: blockDisk("vda", disk)}.withFirmware(t, "web", nvramDir+"web_VARS.fd", "")
	define(t, l.machine)
	define(t, machine{Name: "Win 11 (test)", Devices: blockDisk("vda", zvol(t, pool+"/win"))})
	define(t, machine{Name: "legacy", Devices: blockDisk("vda", "/dev/vdc")})
	t.Cleanup(func() { forget("web-restored-1") })
	server := h.Serve()
	h.Run("repo", "add", "local", h.Path("repo"))

	added := h.Try("job", "add", "--all-vms", "--repo", "local")
	assert.Equal(t, "Added job Win-11-test: vm:Win 11 (test) to local.\nAdded job web: vm:web to local.\n", added.Stdout)
	assert.Contains(t, added.Stderr, "legacy: the VM cannot be backed up whole")
	assert.Equal(t, 1, added.Status)
	vms := h.JSON[[]app.VM]("vms")
	require.Len(t, vms, 3)
	assert.False(t, vms[1].Protected)
	assert.Equal(t, app.VM{
		Name: "web", UUID: l.UUID, Host: "kvm1", State: "shut off", Datasets: []string{pool + "/web", pool + "/web/web"}, Protected: true, Jobs: []string{"web"},
	}, vms[2])

	h.Run("job", "run", "web")
	labtest.Scribble(t, disk, 0, 4096)
	second := harness.Digest(t, disk)
	virsh(t, "domrename", "web", "renamed")
	t.Cleanup(func() { forget("renamed") })
	h.Run("job", "run", "web")
	points := h.Points("web")
	require.Len(t, points, 2)
	assert.Equal(t, events.Incremental, points[1].BackupType)
	assert.Equal(t, "the VM was shut off", points[1].QuiesceSkippedReason)
	assert.Equal(t, []string{"02-domain.xml", "02-domain.xml"}, filesWith(t, h.Path("repo"), password))

	// The VM is lost, and another takes its name.
	forget("renamed")
	define(t, machine{Name: "web", Devices: blockDisk("vda", disk)})
	assert.Contains(t, h.Fail("job", "run", "web"), "synvault job rebind")
	h.Run("restore", "web", "--host", "kvm1", "--name", "web-restored-1", "--before", points[1].CreatedAt.Add(time.Second).Format(time.RFC3339))
	twin := dump(t, "web-restored-1")
	assert.Equal(t, password, twin.Devices.Graphics[0].VNC.Passwd)
	assert.Equal(t, second, harness.Digest(t, diskPath(twin.Devices.Disks[0].Source)))

	h.Run("job", "rebind", "web", "web-restored-1")
	assert.Empty(t, labtest.Names(t, "snapshot", pool+"/web"))
	h.Run("job", "run", "web")
	assert.Equal(t, events.Full, h.Points("web")[2].BackupType)

	assert.Contains(t, h.Fail("host", "cleanup"), "stop it first")
	server.Stop()
	assert.Empty(t, filesWith(t, h.State(), password))
	labtest.Run(t, "zfs", "snapshot", pool+"/web-restored-1@mine")
	h.BurnDown()
	assert.Len(t, h.JSON[node.Cleanup]("host", "cleanup", "--dry-run").Removed, 2)
	assert.Len(t, labtest.Names(t, "snapshot", pool), 3)
	assert.Contains(t, h.Run("host", "cleanup"), "Removed snapshot "+pool+"/web-restored-1@synvirt-backup-")
	assert.Equal(t, []string{pool + "/web-restored-1@mine"}, labtest.Names(t, "snapshot", pool))
}

func TestAGuestIsThawedAfterAKill(t *testing.T) {
	h, pool := harness.New(t, "[libvirt]\nfreeze_limit = '1h'"), labtest.Pool(t)
	m, agent := startWithFakeAgent(t, machine{Name: "db", Devices: blockDisk("vda", zvol(t, pool+"/db"))})
	h.Env = []string{"PATH=" + zfsShim(t, "snapshot*", "echo snapshot >>"+agent.journal+"; exec sleep 3600")}

	// killFrozen kills a backup between its freeze and its thaw.
	killFrozen := func(watchdogToo bool) {
		t.Helper()
		agent.reset(t, faults{})
		backup := h.Start("backup", "vm:"+m.Name, "--to", h.Path("repo"))
		harness.Wait(t, "the snapshot", func() bool { return slices.Contains(agent.history(t), "snapshot") || backup.Exited() })
		require.True(t, agent.isFrozen(), backup.Stderr())
		if watchdogToo {
			watchdog, err := strconv.Atoi(labtest.Run(t, "pgrep", "-P", strconv.Itoa(backup.PID()), "-x", "exe"))
			require.NoError(t, err)
			require.NoError(t, syscall.Kill(watchdog, syscall.SIGKILL))
		}
		backup.Kill()
	}

	killFrozen(false)
	agent.awaitThaw(t)

	killFrozen(true)
	assert.Contains(t, h.Run("host", "cleanup", "--dry-run"), "Would thaw VM db.")
	require.True(t, agent.isFrozen())
	assert.Contains(t, h.Run("host", "cleanup"), "Thawed VM db.")
	require.False(t, agent.isFrozen())

	killFrozen(true)
	require.True(t, agent.isFrozen())
	assert.Empty(t, h.Points())
	agent.awaitThaw(t)
}
