package definition

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"libvirt.org/go/libvirtxml"
)

// Use says what a file is to its VM.
type Use string

// The uses of the files that a VM writes to.
const (
	NVRAM Use = "nvram"
	// VarStore is NVRAM that QEMU keeps as JSON.
	VarStore Use = "varstore"
	// Loader is firmware that holds its own variables.
	Loader Use = "loader"
	TPM    Use = "tpm"
)

// FirmwareUses lists the uses of the files that a VM writes to.
func FirmwareUses() []Use { return []Use{NVRAM, VarStore, Loader, TPM} }

// Firmware reports whether the VM writes to a file of this use.
func (u Use) Firmware() bool { return slices.Contains(FirmwareUses(), u) }

// File is a file or directory, other than a disk, that a definition refers to.
type File struct {
	Use  Use
	Path string
}

// Files lists the VM's firmware state, and the files that it only reads.
// libvirt keeps the state of TPMs under tpmDir unless told otherwise.
func (d *Definition) Files(tpmDir string) []File {
	var files []File
	for _, slot := range d.slots() {
		files = append(files, File{Use: slot.use, Path: strings.TrimSpace(*slot.path)})
	}
	if tpm := d.emulatedTPM(); tpm != nil && tpm.Source == nil {
		files = append(files, File{Use: TPM, Path: d.TPMPath(tpmDir, d.domain.UUID)})
	}
	return files
}

// TPMPath returns where libvirt looks for the state of this VM's TPM once the
// VM has the given UUID.
func (d *Definition) TPMPath(tpmDir, uuid string) string {
	if tpm := d.emulatedTPM(); tpm != nil && tpm.Version == "1.2" {
		return path.Join(tpmDir, uuid, "tpm1.2")
	}
	return path.Join(tpmDir, uuid, "tpm2")
}

func (d *Definition) emulatedTPM() *libvirtxml.DomainTPMBackendEmulator {
	for _, tpm := range d.domain.Devices.TPMs {
		if tpm.Backend != nil && tpm.Backend.Emulator != nil {
			return tpm.Backend.Emulator
		}
	}
	return nil
}

// slot is a place in the XML that holds the path of a [File].
type slot struct {
	use  Use
	path *string
}

func (d *Definition) slots() []slot {
	os := d.domain.OS
	slots := []slot{{"kernel", &os.Kernel}, {"initrd", &os.Initrd}, {"dtb", &os.DTB}, {"shim", &os.Shim}}
	switch nvram := os.NVRam; {
	case nvram == nil:
	case nvram.Source == nil:
		slots = append(slots, slot{NVRAM, &nvram.NVRam})
	case nvram.Source.File != nil:
		slots = append(slots, slot{NVRAM, &nvram.Source.File.File})
	case nvram.Source.Block != nil:
		slots = append(slots, slot{NVRAM, &nvram.Source.Block.Dev})
	}
	if os.VarStore != nil {
		slots = append(slots, slot{VarStore, &os.VarStore.Path})
	}
	if os.Loader != nil && os.Loader.Type == "pflash" && os.Loader.Readonly != "yes" {
		slots = append(slots, slot{Loader, &os.Loader.Path})
	}
	if tpm := d.emulatedTPM(); tpm != nil && tpm.Source != nil {
		if tpm.Source.File != nil {
			slots = append(slots, slot{TPM, &tpm.Source.File.Path})
		} else if tpm.Source.Dir != nil {
			slots = append(slots, slot{TPM, &tpm.Source.Dir.Path})
		}
	}
	for i := range d.domain.Devices.Disks {
		if disk := &d.domain.Devices.Disks[i]; isCDROM(disk) && disk.Source != nil && disk.Source.File != nil {
			slots = append(slots, slot{cdromUse(disk), &disk.Source.File.File})
		}
	}
	return slices.DeleteFunc(slots, func(s slot) bool { return strings.TrimSpace(*s.path) == "" })
}

func cdromUse(disk *libvirtxml.DomainDisk) Use { return Use("cdrom-" + target(disk)) }

// Outside describes what the VM relies on that is neither a disk nor a file,
// and so is in no backup of it.
func (d *Definition) Outside() []string {
	var things []string
	for _, share := range d.domain.Devices.Filesystems {
		things = append(things, shareName(share))
	}
	for i := range d.domain.Devices.Disks {
		disk := &d.domain.Devices.Disks[i]
		if disk.Encryption != nil || disk.Source != nil && disk.Source.Encryption != nil {
			things = append(things, "the libvirt secret that unlocks disk "+target(disk))
		}
	}
	if tpm := d.emulatedTPM(); tpm != nil && tpm.Encryption != nil {
		things = append(things, "the libvirt secret that unlocks the TPM")
	} else if tpm == nil && len(d.domain.Devices.TPMs) > 0 {
		things = append(things, "the TPM, which libvirt does not manage")
	}
	return things
}

func shareName(share libvirtxml.DomainFilesystem) string {
	if share.Target == nil {
		return "a shared folder"
	}
	return fmt.Sprintf("the shared folder %q", share.Target.Dir)
}
