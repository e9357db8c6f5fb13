//go:build lab

package manual_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/e2e/labtest"
	"github.com/synvault/synvault/e2e/s3test"
)

// machine is what the pages take for granted: two pools, a dataset, and a VM with
// two disks, the first of which has a partition at sector 2048.
const machine = `
truncate -s 1G /dev/shm/tank /dev/shm/annex
zpool create -o cachefile=none tank /dev/shm/tank
zpool create -o cachefile=none annex /dev/shm/annex
for dataset in data scratch vms web; do zfs create tank/$dataset; done
echo precious >/tank/data/file
zfs create -s -V 8M tank/web/web
zfs create -s -V 1M tank/web/web-disk1
udevadm settle
mkdir -p guest/etc
echo 'the fstab' >guest/etc/fstab
mke2fs -q -F -t ext4 -d guest -E offset=1048576 /dev/zvol/tank/web/web 4M
printf '\0\0\0\0\x83\0\0\0\0\x08\0\0\0\x20\0\0' | dd of=/dev/zvol/tank/web/web bs=1 seek=446 status=none
printf '\x55\xaa' | dd of=/dev/zvol/tank/web/web bs=1 seek=510 conv=fsync status=none
disk() { echo "<disk type='block' device='disk'><source dev='/dev/zvol/tank/web/$1'/><target dev='$2' bus='virtio'/></disk>"; }
virsh -q define <(echo "<domain type='qemu'><name>web</name><memory>65536</memory><os><type>hvm</type></os>
  <devices>$(disk web vda)$(disk web-disk1 vdb)</devices></domain>")
`

const undefineAll = `virsh list --all --name | grep ^web | xargs -rn1 virsh -q undefine; `

// reader returns a host with a server, an empty /mnt and the manual's command source.
func reader(t *testing.T, env ...string) *harness.Host {
	h := harness.New(t, `host = "kvm2"`)
	h.Source("appdb", "echo 'create table t'")
	h.Env = env
	h.Shell("rm -rf /mnt/backups /mnt/second /mnt/vault /mnt/nas").Succeed()
	h.Serve()
	return h
}

func TestTheCommandsOfEachPageOnRealPools(t *testing.T) {
	require.NoError(t, labtest.StartLibvirt())
	t.Cleanup(func() {
		labtest.Sh(t, undefineAll+"udevadm settle; zpool destroy -f tank; zpool destroy -f annex; rm /dev/shm/tank /dev/shm/annex")
	})
	harness.New(t).Shell(machine).Succeed()

	t.Run("README and monitoring", func(t *testing.T) {
		h := reader(t)
		follow(h, page(t, "README.md")[1:]...)
		follow(h, page(t, "docs/monitoring.md")...)
		assert.FileExists(t, "/tank/data-again/file")
	})

	t.Run("VMs, schedules and export", func(t *testing.T) {
		h := reader(t)
		h.Run("repo", "add", "nas", "/mnt/nas")
		follow(h, page(t, "docs/vms.md")...)
		h.Run("job", "delete", "web")
		follow(h, page(t, "docs/schedules.md")...)

		elsewhere := harness.New(t)
		elsewhere.Run("repo", "add", "keyed", "keyed", "--key-out", "backup.key")
		follow(elsewhere, page(t, "docs/export.md")[:2]...)
		assert.Equal(t, "the fstab\n", elsewhere.Shell("cat fstab").Succeed())
	})

	t.Run("repositories and disaster recovery", func(t *testing.T) {
		t.Setenv("VGW_REGION", "eu-central-1")
		env := append(s3test.Env(), "AWS_ENDPOINT_URL="+s3test.Start(t).URL)
		lost := reader(t, env...)
		follow(lost, page(t, "docs/repositories.md")...)
		lost.Shell("synvault job run web; synvault backup cmd:appdb --to offsite;" + undefineAll + "zfs rename tank/web tank/burnt").Succeed()

		fresh := reader(t, env...)
		fresh.Shell("cp " + lost.Path("offsite.key") + " .").Succeed()
		follow(fresh, page(t, "docs/disaster-recovery.md")...)
		assert.Equal(t, "create table t\n", fresh.Shell("cat app.sql").Succeed())
	})

	t.Run("datasets", func(t *testing.T) {
		h, key := reader(t), strings.Repeat("ab", 32)
		h.Shell(`synvault host cleanup --state cleanup; zfs destroy -r tank/data; zfs destroy -r tank/data-restored-1
			echo ` + key + ` | zfs create -o encryption=on -o keyformat=hex tank/data; zfs create tank/data/disk; touch /tank/data/secret`).Succeed()
		blocks := page(t, "docs/datasets.md")
		follow(h, blocks[0], "exec < <(yes "+key+")\n"+blocks[1])
		assert.FileExists(t, "/tank/data-restored-1/secret")
	})
}
