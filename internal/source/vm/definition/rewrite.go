package definition

import (
	"fmt"
	"path"
	"strings"

	"libvirt.org/go/libvirtxml"
)

// Twin describes the VM that a restore makes.
type Twin struct {
	Name    string
	UUID    string
	Machine string
	// Disks has the new images by target. A disk without any is left out.
	Disks map[string][]Image
	// Files has the new paths by use. Each of [FirmwareUses] needs one; any
	// other file that has none is shared with the original, read-only.
	Files map[Use]string
	// Exists reports whether the twin's host has a path.
	Exists func(path string) bool
}

// Rewrite returns the XML of a twin that can run beside the original: it
// shares no identity, no writable path and no port with it. The notes say what
// had to change beyond that.
func (d *Definition) Rewrite(twin Twin) (document string, notes []string, err error) {
	clone, err := d.copy()
	if err != nil {
		return "", nil, err
	}
	r := rewriter{Definition: clone, twin: twin}
	r.identity()
	r.platform()
	r.devices()
	r.disks()
	if err := r.files(); err != nil {
		return "", nil, err
	}
	document, err = clone.XML()
	return document, r.notes, err
}

type rewriter struct {
	*Definition
	twin  Twin
	notes []string
}

func (r *rewriter) note(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

func (r *rewriter) identity() {
	domain := &r.domain
	domain.ID, domain.Name, domain.UUID, domain.HWUUID = nil, r.twin.Name, r.twin.UUID, ""
	if domain.GenID != nil {
		// libvirt makes a new one, which tells the guest that it went back in time.
		domain.GenID.Value = ""
	}
	for _, info := range domain.SysInfo {
		if info.SMBIOS == nil || info.SMBIOS.System == nil {
			continue
		}
		for i, entry := range info.SMBIOS.System.Entry {
			if entry.Name == "uuid" {
				info.SMBIOS.System.Entry[i].Value = r.twin.UUID
			}
		}
	}
}

func (r *rewriter) platform() {
	domain := &r.domain
	if machine := &domain.OS.Type.Machine; *machine != r.twin.Machine {
		r.note("this host has no machine type %s, so the VM uses %s", *machine, r.twin.Machine)
		*machine = r.twin.Machine
	}
	if emulator := domain.Devices.Emulator; emulator != "" && !r.installed(emulator) {
		r.note("the VM uses this host's default emulator in place of %s", emulator)
		domain.Devices.Emulator = ""
	}
	if domain.QEMUCommandline != nil {
		r.note("the extra QEMU arguments were left out, because they may lead to the original")
		domain.QEMUCommandline = nil
	}
	domain.Bootloader, domain.BootloaderArgs = "", ""
}

// installed reports whether a program is the host's own. libvirt runs programs
// that a definition names, and a repository must not be able to supply one.
func (r *rewriter) installed(program string) bool {
	system := strings.HasPrefix(program, "/usr/") || strings.HasPrefix(program, "/etc/")
	return system && path.Clean(program) == program && r.twin.Exists(program)
}

func (r *rewriter) disks() {
	r.domain.Devices.Disks = keep(r.domain.Devices.Disks, func(disk *libvirtxml.DomainDisk) bool {
		disk.Mirror = nil
		old, images := layers(disk), r.twin.Disks[target(disk)]
		switch {
		case len(old) == 0:
			disk.Source, disk.BackingStore = nil, nil
		case isCDROM(disk):
			r.cdrom(disk)
		case len(images) == 0:
			r.note("disk %s is not in the backup and was left out", target(disk))
			return false
		default:
			repoint(disk, old, images)
		}
		return true
	})
}

// repoint spells out the whole chain and its end, so that libvirt does not
// follow the names in the images' headers.
func repoint(disk *libvirtxml.DomainDisk, old []layer, images []Image) {
	disk.Auth, disk.Source = nil, sourceAt(images[0], old[0].source)
	setFormat(disk, images[0].Format)
	disk.BackingStore = &libvirtxml.DomainDiskBackingStore{}
	store := disk.BackingStore
	for depth := 1; depth < len(images); depth++ {
		var was *libvirtxml.DomainDiskSource
		if depth < len(old) {
			was = old[depth].source
		}
		store.Source = sourceAt(images[depth], was)
		store.Format = &libvirtxml.DomainDiskFormat{Type: images[depth].Format}
		store.BackingStore = &libvirtxml.DomainDiskBackingStore{}
		store = store.BackingStore
	}
}

func (r *rewriter) cdrom(disk *libvirtxml.DomainDisk) {
	disk.ReadOnly, disk.BackingStore = &libvirtxml.DomainDiskReadOnly{}, nil
	if file := disk.Source.File; file != nil && (r.twin.Files[cdromUse(disk)] != "" || r.twin.Exists(file.File)) {
		disk.Source = sourceAt(Image{Path: file.File}, disk.Source)
		return
	}
	r.note("CD-ROM %s is empty, because its medium is not a file on this host", target(disk))
	disk.Auth, disk.Source = nil, nil
}

func (r *rewriter) files() error {
	if nvram := r.domain.OS.NVRam; nvram != nil && nvram.Source != nil {
		nvram.Source, nvram.NVRam = nil, string(NVRAM) // now a plain file, which is named below
	}
	for _, slot := range r.slots() {
		switch path := r.twin.Files[slot.use]; {
		case path != "":
			*slot.path = path
		case slot.use.Firmware():
			return fmt.Errorf("the restored VM has no place for its %s", slot.use)
		case !r.twin.Exists(*slot.path):
			r.note("the VM needs its %s %s, which this host does not have", slot.use, *slot.path)
		}
	}
	return nil
}

// keep returns the items for which edit, which may change them, returns true.
func keep[T any](items []T, edit func(*T) bool) []T {
	var kept []T
	for _, item := range items {
		if edit(&item) {
			kept = append(kept, item)
		}
	}
	return kept
}
