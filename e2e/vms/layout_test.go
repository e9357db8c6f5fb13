//go:build lab

package vms

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/e2e/labtest"
	"github.com/synvault/synvault/internal/source/vm/qcow2"
	"github.com/synvault/synvault/internal/source/vm/qcow2/qcow2test"
	"github.com/synvault/synvault/pkg/events"
)

const (
	tpmDir   = "/var/lib/libvirt/swtpm/"
	nvramDir = "/var/lib/libvirt/qemu/nvram/"
	password = "hunter2"
)

// layout is a VM on a pool, and what a backup of it must hold.
type layout struct {
	machine
	disks    []string // paths, in the order of their targets
	datasets []string // within the pool
	nvram    string
}

// withFirmware gives the VM a password, a MAC address, NVRAM and a TPM. The
// TPM's state is in tpm, or where libvirt keeps it if that is "".
func (l layout) withFirmware(t *testing.T, name, nvram, tpm string) layout {
	t.Helper()
	l.Name, l.UUID, l.nvram = name, uuid.NewString(), writeFile(t, nvram, "boot order")
	if tpm != "" {
		require.NoError(t, os.MkdirAll(tpm, 0o700))
		require.NoError(t, os.Symlink(tpm, tpmDir+l.UUID))
	}
	writeFile(t, tpmDir+l.UUID+"/tpm2/tpm2-00.permall", "sealed key")
	l.OS = "<loader readonly='yes' type='pflash'>/usr/share/seabios/bios.bin</loader><nvram>" + nvram + "</nvram>"
	l.Extra = "<features><acpi/></features>"
	l.Devices += `<tpm model='tpm-tis'><backend type='emulator' version='2.0'/></tpm>
		<graphics type='vnc' port='5977' listen='127.0.0.1' passwd='` + password + `'/><interface type='user'/>`
	return l
}

func ownDataset(parent string) func(*testing.T, string) layout {
	return func(t *testing.T, pool string) layout {
		own, name := pool+"/"+parent, filepath.Base(parent)
		l := layout{
			disks:    []string{zvol(t, own+"/"+name), zvol(t, own+"/"+name+"-disk1")},
			datasets: []string{parent, parent + "/" + name, parent + "/" + name + "-disk1"},
		}
		l.Devices = blockDisk("vda", l.disks[0]) + blockDisk("vdb", l.disks[1])
		return l.withFirmware(t, name, "/"+own+"/"+name+"_VARS.fd", "/"+own+"/"+name+"-vtpm")
	}
}

func sideBySide(t *testing.T, pool string) layout {
	zvol(t, pool+"/vms/web2-disk0")
	// A device can go by any name.
	node, err := filepath.EvalSymlinks(zvol(t, pool+"/vms/web-disk1"))
	require.NoError(t, err)
	l := layout{disks: []string{zvol(t, pool+"/vms/web-disk0"), node}, datasets: []string{"vms/web-disk0", "vms/web-disk1"}}
	l.Devices = blockDisk("vda", l.disks[0]) + blockDisk("vdb", l.disks[1])
	return l.withFirmware(t, "web", nvramDir+"web_VARS.fd", "")
}

func imageFiles(t *testing.T, pool string) layout {
	labtest.Run(t, "zfs", "create", pool+"/images")
	dir := "/" + pool + "/images"
	l := layout{disks: []string{dir + "/a b.img", dir + "/volume.img"}, datasets: []string{"images"}}
	for _, disk := range l.disks {
		labtest.Scribble(t, disk, 0, 64<<10)
	}
	virsh(t, "pool-create-as", pool, "dir", "--target", dir)
	l.Devices = fileDisk("vda", "raw", l.disks[0]) +
		"<disk type='volume'><source pool='" + pool + "' volume='volume.img'/><target dev='vdb'/></disk>" +
		"<disk type='file' device='cdrom'><source file='/nowhere/install.iso'/><target dev='hdc'/></disk>"
	return l.withFirmware(t, "files", nvramDir+"files_VARS.fd", "")
}

func TestEachLayoutComesBackBesideTheOriginalAndOnAnEmptyHost(t *testing.T) {
	besideTheGuest(t)
	for name, build := range map[string]func(*testing.T, string) layout{
		"under the pool": ownDataset("mail"),
		"under vms":      ownDataset("vms/shop"),
		"side by side":   sideBySide,
		"image files":    imageFiles,
	} {
		t.Run(name, func(t *testing.T) {
			r, pool := newRig(t), labtest.Pool(t)
			l := build(t, pool)
			define(t, l.machine)
			original := dump(t, l.Name)
			var contents []string
			for _, disk := range l.disks {
				contents = append(contents, harness.Digest(t, disk))
			}

			p := r.backup(t, jobOf(l.machine))
			assert.Equal(t, pool+"/"+strings.Join(l.datasets, " "+pool+"/"), strings.Join(p.datasets(), " "))
			assert.Len(t, labtest.Names(t, "snapshot", pool), len(l.datasets))
			assert.False(t, p.Quiesced)
			assert.Equal(t, "the VM was shut off", p.QuiesceSkippedReason)
			assert.Contains(t, p.DomainXML, l.UUID)
			assert.NotContains(t, p.manifest(t), password)

			check := func(result events.Result, root string) {
				t.Helper()
				name := filepath.Base(root)
				require.Equal(t, name, result.Restored.Name)
				assert.False(t, isActive(t, name))
				twin := dump(t, name)
				assert.NotEqual(t, original.UUID, twin.UUID)
				assert.NotEqual(t, original.Devices.Interfaces[0].MAC.Address, twin.Devices.Interfaces[0].MAC.Address)
				assert.Equal(t, password, twin.Devices.Graphics[0].VNC.Passwd)
				assert.Equal(t, "yes", twin.Devices.Graphics[0].VNC.AutoPort)
				for i, want := range contents {
					path := diskPath(twin.Devices.Disks[i].Source)
					assert.Contains(t, path, "/"+root+"/")
					assert.Equal(t, want, harness.Digest(t, path), path)
				}
				for path, want := range map[string]string{twin.OS.NVRam.NVRam: "boot order", tpmDir + twin.UUID + "/tpm2/tpm2-00.permall": "sealed key"} {
					assert.Equal(t, want, readFile(t, path))
					writeFile(t, path, "written by the twin")
				}
				assert.Contains(t, strings.Join(result.Warnings, "\n"), "recovery key")
			}
			check(r.restore(t, p, events.Destination{}), pool+"/"+l.Name+"-restored-1")
			assert.Equal(t, "boot order", readFile(t, l.nvram))
			assert.Equal(t, "sealed key", readFile(t, tpmDir+l.UUID+"/tpm2/tpm2-00.permall"))

			forget(l.Name + "-restored-1")
			forget(l.Name)
			if storage, err := hypervisor.StoragePoolLookupByName(pool); err == nil {
				require.NoError(t, hypervisor.StoragePoolDestroy(storage))
			}
			labtest.Retry(t, "the pool to go", "zpool", "destroy", "-f", pool)
			require.NotContains(t, domains(t), l.Name)
			require.NoFileExists(t, l.nvram)

			spare := labtest.Pool(t)
			check(r.restore(t, p, events.Destination{Pool: spare, Name: l.Name}), spare+"/"+l.Name)
		})
	}
}

func TestABackingChainComesBackWithNoLinkToTheOriginal(t *testing.T) {
	besideTheGuest(t)
	r, pool := newRig(t), labtest.Pool(t)
	labtest.Sh(t, `zfs create $1/images; zfs create $1/templates`, pool)
	base := "/" + pool + "/templates/base.img"
	labtest.Scribble(t, base, 0, 1<<20)
	writeFile(t, "/"+pool+"/images/middle.qcow2", string(qcow2test.Image(base, "raw")))
	top := writeFile(t, "/"+pool+"/images/top.qcow2", string(qcow2test.Image("middle.qcow2", "qcow2")))
	serial := filepath.Join(t.TempDir(), "serial.log")
	m := define(t, machine{Name: "chain", Extra: "<features><acpi/></features>", Devices: fileDisk("vda", "qcow2", top) +
		"<serial type='file'><source path='" + serial + "'/></serial><graphics type='vnc' port='5977' listen='127.0.0.1'/>"})

	// A stopped VM's chain is known only to the headers, and a running one's to libvirt.
	stopped := r.backup(t, jobOf(m))
	assert.Equal(t, []string{pool + "/images", pool + "/templates"}, stopped.datasets())
	start(t, m.Name)
	virsh(t, "attach-disk", m.Name, zvol(t, pool+"/hot"), "vdb", "--live")
	running := r.backup(t, jobOf(m))
	require.Len(t, running.VM.Disks, 2)
	assert.Equal(t, stopped.VM.Disks[0], running.VM.Disks[0])
	assert.False(t, running.Quiesced)
	assert.Contains(t, running.QuiesceSkippedReason, "no guest agent answers")

	labtest.Run(t, "zfs", "create", pool+"/restored")
	r.restore(t, running, events.Destination{Parent: pool + "/restored", Name: "twin"})
	virsh(t, "start", "--paused", "twin")
	root := "/" + pool + "/restored/twin"
	open := labtest.Sh(t, `readlink /proc/$(cat /run/libvirt/qemu/twin.pid)/fd/* | grep -e "^/$1" -e serial.log | sort -u`, pool)
	assert.Equal(t, fmt.Sprintf("%s/images/middle.qcow2\n%[1]s/images/top.qcow2\n%[1]s/templates/base.img", root), open)
	assert.Equal(t, "/dev/zvol"+root+"/hot", diskPath(dump(t, "twin").Devices.Disks[1].Source))

	header, err := qcow2.Read(strings.NewReader(readFile(t, root+"/images/middle.qcow2")))
	require.NoError(t, err)
	assert.Equal(t, root+"/templates/base.img", header.Backing)
}

func TestADiskThatTheSnapshotMissesFailsTheRunUnlessExcluded(t *testing.T) {
	besideTheGuest(t)
	r, pool, second := newRig(t), labtest.Pool(t), labtest.Pool(t)
	elsewhere := writeFile(t, filepath.Join(t.TempDir(), "base.img"), "not on ZFS")
	m := define(t, machine{Name: "spread", Devices: blockDisk("vda", zvol(t, pool+"/root")) +
		blockDisk("vdb", zvol(t, second+"/data")) +
		fileDisk("vdc", "qcow2", writeFile(t, "/"+pool+"/top.qcow2", string(qcow2test.Image(elsewhere, "raw")))) +
		fileDisk("vdd", "qcow2", writeFile(t, "/"+pool+"/bad.qcow2", "no header")) +
		blockDisk("vde", "/dev/vdc") +
		"<disk type='volume'><source pool='gone' volume='a'/><target dev='vdf'/></disk>"})

	job := jobOf(m)
	_, err := r.capture(t.Context(), job)
	for _, problem := range []string{
		"disk vdb uses " + second + "/data, which one snapshot cannot take", "disk vdc uses " + elsewhere + ", which is not on ZFS",
		"not a qcow2 image", "disk vde uses /dev/vdc, which is not on ZFS", "storage pool gone", "--exclude-disk vdf",
	} {
		assert.ErrorContains(t, err, problem)
	}
	assert.Empty(t, labtest.Names(t, "snapshot", pool))

	job.ExcludeDisks = []string{"vdb", "vdc", "vdd", "vde", "vdf", "vdz"}
	p := r.backup(t, job)
	assert.Equal(t, []string{pool + "/root"}, p.datasets())
	assert.Contains(t, p.warnings, "the job excludes disk vdz, which the VM does not have")

	result := r.restore(t, p, events.Destination{})
	assert.Len(t, dump(t, result.Restored.Name).Devices.Disks, 1)
	assert.Contains(t, result.Warnings, "disk vdb is not in the backup and was left out")
}

func TestALockedVMIsBackedUpAndWorksOnceItsTwinIsUnlocked(t *testing.T) {
	besideTheGuest(t)
	r, pool := newRig(t), labtest.Pool(t)
	key := writeFile(t, filepath.Join(t.TempDir(), "key"), strings.Repeat("ab", 32))
	labtest.Run(t, "zfs", "create", "-o", "encryption=on", "-o", "keyformat=hex", "-o", "keylocation=file://"+key, pool+"/vault")
	l := ownDataset("vault")(t, pool)
	define(t, l.machine)
	want := harness.Digest(t, l.disks[0])
	labtest.Run(t, "zfs", "unmount", pool+"/vault")
	labtest.Retry(t, "the key to unload", "zfs", "unload-key", pool+"/vault")

	p := r.backup(t, jobOf(l.machine))
	for label, content := range p.content {
		assert.Zero(t, strings.Count(string(content), "sealed key"), "%s has the TPM's state in the clear", label)
	}
	r.restore(t, p, events.Destination{Name: "opened"})
	labtest.Sh(t, `for d in $1 $1/vault $1/vault-disk1; do zfs load-key -L file://$2 $d; done; zfs mount $1`, pool+"/opened", key)

	twin := dump(t, "opened")
	require.Equal(t, labtest.Device(t, pool+"/opened/vault"), diskPath(twin.Devices.Disks[0].Source))
	assert.Equal(t, want, harness.Digest(t, diskPath(twin.Devices.Disks[0].Source)))
	assert.Equal(t, "boot order", readFile(t, twin.OS.NVRam.NVRam))
	assert.Equal(t, "sealed key", readFile(t, tpmDir+twin.UUID+"/tpm2/tpm2-00.permall"))
}
