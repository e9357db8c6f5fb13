package definition

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func parse(t *testing.T, document string) *Definition {
	t.Helper()
	d, err := Parse(document)
	require.NoError(t, err)
	return d
}

func withDevices(t *testing.T, devices string) *Definition {
	t.Helper()
	return parse(t, "<domain type='kvm'><uuid>id</uuid><devices>"+devices+"</devices></domain>")
}

// crowded has one of every device that can tie a VM to its host.
func crowded(t *testing.T) *Definition {
	t.Helper()
	document, err := os.ReadFile("testdata/crowded.xml")
	require.NoError(t, err)
	return parse(t, string(document))
}

var secret = regexp.MustCompile(`hunter2-\w+`)

func TestRedactedHasNoSecretAndTheDefinitionKeepsThem(t *testing.T) {
	d := crowded(t)
	public, err := d.Redacted()
	require.NoError(t, err)
	assert.Empty(t, secret.FindAllString(public, -1))
	assert.Contains(t, public, "/original/top.qcow2")

	whole, err := d.XML()
	require.NoError(t, err)
	assert.Len(t, secret.FindAllString(whole, -1), 9)
}

func TestDisksAreAllStorageButCDROMsAndEmptyDrives(t *testing.T) {
	d := crowded(t)
	assert.Contains(t, d.Disks()[2].Problem, "volume original.qcow2 of storage pool original-pool")

	d.ResolveVolumes(func(pool, volume string) (Image, bool) {
		return Image{Path: "/" + pool + "/" + volume, Format: "qcow2"}, pool == "original-pool"
	})
	assert.Equal(t, []Disk{
		{Target: "vda", Images: []Image{{Path: "/dev/zvol/tank/original/original", Format: "raw", Block: true}}},
		{Target: "vdb", Images: []Image{{Path: "/original/top.qcow2", Format: "qcow2"}, {Path: "/original/base.img", Format: "raw"}}, Complete: true},
		{Target: "vdc", Images: []Image{{Path: "/original-pool/original.qcow2", Format: "qcow2"}}},
		{Target: "vdd", Images: []Image{{Format: "raw"}}, Problem: notLocal},
		{Target: "hostdev0", Problem: "is a SCSI device that is passed through"},
		{Target: "memory0", Problem: "is persistent memory"},
		{Target: "commandline", Problem: "is added on QEMU's command line"},
	}, d.Disks())
}

func TestAdoptLiveTakesTheDisksInUseAndKeepsThoseYetToCome(t *testing.T) {
	disk := func(target, file, extra string) string {
		return "<disk type='file'><source file='" + file + "'/><target dev='" + target + "'/>" + extra + "</disk>"
	}
	d := withDevices(t, disk("vda", "/before-pivot", "")+disk("vdb", "/at-next-boot", ""))
	d.AdoptLive(withDevices(t, disk("vda", "/after-pivot", "")+disk("vdc", "/hot-plugged", "<address type='pci' slot='7'/>")))

	var paths []string
	for _, disk := range d.Disks() {
		paths = append(paths, disk.Images[0].Path)
	}
	assert.Equal(t, []string{"/after-pivot", "/at-next-boot", "/hot-plugged"}, paths)
	assert.Nil(t, d.domain.Devices.Disks[2].Address)
}

func TestFiles(t *testing.T) {
	assert.ElementsMatch(t, []File{
		{"kernel", "/boot/vmlinuz"}, {NVRAM, "/original/VARS.fd"}, {Loader, "/original/OVMF.fd"}, {TPM, "/original/vtpm"},
		{"cdrom-sda", "/iso/install.iso"}, {"cdrom-sdb", "/original/seed.iso"},
	}, crowded(t).Files("/swtpm"))

	for version, want := range map[string]string{"2.0": "/swtpm/id/tpm2", "1.2": "/swtpm/id/tpm1.2"} {
		d := withDevices(t, "<tpm><backend type='emulator' version='"+version+"'/></tpm>")
		assert.Equal(t, []File{{TPM, want}}, d.Files("/swtpm"))
	}
}

func TestOutsideNamesWhatNoBackupHolds(t *testing.T) {
	d := withDevices(t, `
		<filesystem type='mount'><source dir='/srv'/><target dir='data'/></filesystem>
		<disk type='file'><source file='/a'><encryption format='luks'/></source><target dev='vda'/></disk>
		<tpm><backend type='passthrough'/></tpm>`)
	assert.Equal(t, []string{
		`the shared folder "data"`, "the libvirt secret that unlocks disk vda", "the TPM, which libvirt does not manage",
	}, d.Outside())
}

func twin() Twin {
	return Twin{
		Name: "twin", UUID: "11111111-0000-4000-8000-000000000001", Machine: "pc-q35-7.2",
		Disks: map[string][]Image{
			"vda": {{Path: "/dev/zvol/tank/twin/a", Format: "raw", Block: true}},
			"vdb": {{Path: "/twin/top.qcow2", Format: "qcow2"}, {Path: "/twin/base.img", Format: "raw"}},
			"vdc": {{Path: "/twin/c.qcow2", Format: "qcow2"}, {Path: "/twin/known-from-the-header", Format: "raw"}},
		},
		Files:  map[Use]string{NVRAM: "/twin/VARS.fd", Loader: "/twin/OVMF.fd", TPM: "/twin/vtpm", "cdrom-sdb": "/twin/seed.iso"},
		Exists: func(string) bool { return true },
	}
}

func TestTwinSharesNothingWithTheOriginal(t *testing.T) {
	d := crowded(t)
	before, err := d.XML()
	require.NoError(t, err)
	document, notes, err := d.Rewrite(twin())
	require.NoError(t, err)

	for line := range strings.Lines(document) {
		assert.NotRegexp(t, `original|7777|52:54:00`, line)
	}
	got := parse(t, document)
	require.Len(t, got.Disks(), 3)
	for _, disk := range got.Disks() {
		assert.Equal(t, Disk{Target: disk.Target, Images: twin().Disks[disk.Target], Complete: true}, disk)
	}
	assert.ElementsMatch(t, []File{
		{"kernel", "/boot/vmlinuz"}, {NVRAM, "/twin/VARS.fd"}, {Loader, "/twin/OVMF.fd"}, {TPM, "/twin/vtpm"},
		{"cdrom-sda", "/iso/install.iso"}, {"cdrom-sdb", "/twin/seed.iso"},
	}, got.Files("/swtpm"))
	for _, kept := range []string{
		"hunter2-vnc", "hunter2-spice", "hunter2-oem", `cache="none"`, `bridge="br0"`, "org.qemu.guest_agent.0",
		"com.redhat.spice.0", "/dev/urandom", "tablet", `dir="media"`, "/usr/bin/qemu-system-x86_64",
	} {
		assert.Contains(t, document, kept)
	}

	said := strings.Join(notes, "\n")
	for _, change := range []string{"disk vdd", "CD-ROM sdc", `"data"`, "recovery key", "QEMU arguments", "passed through"} {
		assert.Contains(t, said, change)
	}
	assert.NotRegexp(t, secret, said)

	after, err := d.XML()
	require.NoError(t, err)
	assert.Equal(t, before, after)
}

func TestTwinOnAnEmptyHost(t *testing.T) {
	empty := twin()
	empty.Machine, empty.Exists = "q35", func(string) bool { return false }
	document, notes, err := crowded(t).Rewrite(empty)
	require.NoError(t, err)

	assert.NotContains(t, document, "/iso")
	assert.NotContains(t, document, "<emulator>")
	assert.Equal(t, "q35", parse(t, document).Platform().Machine)
	assert.Contains(t, notes, "the VM needs its kernel /boot/vmlinuz, which this host does not have")
}

func TestTwinRunsNoProgramThatARepositoryCouldSupply(t *testing.T) {
	for _, program := range []string{"/tank/twin/qemu", "/usr/../tank/twin/qemu", "qemu"} {
		d := withDevices(t, "<emulator>"+program+"</emulator><interface type='ethernet'><script path='"+program+"'/></interface>")
		document, _, err := d.Rewrite(twin())
		require.NoError(t, err)
		assert.NotContains(t, document, "qemu")
	}
}

func TestTwinNeedsAPlaceForEachFileThatItWrites(t *testing.T) {
	for _, nvram := range []string{
		"<nvram>/original</nvram>",
		"<nvram type='file'><source file='/original'/></nvram>",
		"<nvram type='block'><source dev='/original'/></nvram>",
		"<nvram type='network'><source protocol='nbd' name='original'/></nvram>",
	} {
		d := parse(t, "<domain><os>"+nvram+"</os></domain>")
		document, _, err := d.Rewrite(twin())
		require.NoError(t, err)
		assert.Contains(t, document, "<nvram>/twin/VARS.fd</nvram>")

		_, _, err = d.Rewrite(Twin{})
		assert.ErrorContains(t, err, "no place for its nvram")
	}
}
