package definition

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"libvirt.org/go/libvirtxml"
)

// Disk is storage that a backup must either hold or be told to leave out.
type Disk struct {
	Target string
	// Images has the image that the guest writes to, then its backing chain.
	Images []Image
	// Complete is false if the last image's header may name a further backing file.
	Complete bool
	// Problem completes "disk vda ..." if the disk is not made of host paths.
	Problem string
}

const notLocal = "is not a file or a block device of this host"

// Image is one layer of a disk.
type Image struct {
	Path   string
	Format string
	// Block is set for a device, as opposed to a file.
	Block bool
}

// Disks lists the VM's disks. CD-ROMs and empty drives are not among them.
func (d *Definition) Disks() []Disk {
	var disks []Disk
	for i := range d.domain.Devices.Disks {
		if disk := &d.domain.Devices.Disks[i]; !isCDROM(disk) && len(layers(disk)) > 0 {
			disks = append(disks, describe(disk))
		}
	}
	return append(disks, d.hiddenDisks()...)
}

func describe(disk *libvirtxml.DomainDisk) Disk {
	described := Disk{Target: target(disk)}
	for _, layer := range layers(disk) {
		path := hostPath(layer.source)
		if volume := layer.source.Volume; volume != nil {
			described.Problem = fmt.Sprintf("is volume %s of storage pool %s, for which libvirt gives no path", volume.Volume, volume.Pool)
		} else if path == "" {
			described.Problem = notLocal
		}
		described.Images = append(described.Images, Image{Path: path, Format: cmp.Or(layer.format, "raw"), Block: layer.source.Block != nil})
		described.Complete = layer.terminated
	}
	return described
}

// hiddenDisks lists storage that is attached by other means than a disk element.
func (d *Definition) hiddenDisks() []Disk {
	var disks []Disk
	for i, device := range d.domain.Devices.Hostdevs {
		if device.SubsysSCSI != nil || device.SubsysSCSIHost != nil {
			disks = append(disks, Disk{Target: fmt.Sprint("hostdev", i), Problem: "is a SCSI device that is passed through"})
		}
	}
	for i, memory := range d.domain.Devices.Memorydevs {
		if isPersistentMemory(memory) {
			disks = append(disks, Disk{Target: fmt.Sprint("memory", i), Problem: "is persistent memory"})
		}
	}
	if nvram := d.domain.OS.NVRam; nvram != nil && !isEmpty(nvram.Source) && hostPath(nvram.Source) == "" {
		disks = append(disks, Disk{Target: string(NVRAM), Problem: notLocal})
	}
	if line := d.domain.QEMUCommandline; line != nil && slices.ContainsFunc(line.Args, addsDrive) {
		disks = append(disks, Disk{Target: "commandline", Problem: "is added on QEMU's command line"})
	}
	return disks
}

func addsDrive(arg libvirtxml.DomainQEMUCommandlineArg) bool {
	option, ok := strings.CutPrefix(arg.Value, "-")
	return ok && slices.Contains([]string{"drive", "blockdev", "hda", "hdb", "hdc", "hdd"}, strings.TrimPrefix(option, "-"))
}

func isPersistentMemory(memory libvirtxml.DomainMemorydev) bool {
	return memory.Source != nil && memory.Source.Path != ""
}

// ResolveVolumes turns each volume of a libvirt storage pool into the path that
// lookup gives for it, so that a restore does not depend on the pool. A volume
// that lookup does not find stays as it is.
func (d *Definition) ResolveVolumes(lookup func(pool, volume string) (Image, bool)) {
	for i := range d.domain.Devices.Disks {
		disk := &d.domain.Devices.Disks[i]
		for depth, layer := range layers(disk) {
			if layer.source.Volume == nil {
				continue
			}
			image, found := lookup(layer.source.Volume.Pool, layer.source.Volume.Volume)
			if !found {
				continue
			}
			*layer.source = *sourceAt(image, layer.source)
			if depth == 0 && layer.format == "" {
				setFormat(disk, image.Format)
			}
		}
	}
}

// layer is one image of a disk as the XML has it.
type layer struct {
	source *libvirtxml.DomainDiskSource
	format string
	// terminated is set if the XML says that nothing lies beneath.
	terminated bool
}

func layers(disk *libvirtxml.DomainDisk) []layer {
	if isEmpty(disk.Source) {
		return nil
	}
	all := []layer{{source: disk.Source}}
	if disk.Driver != nil {
		all[0].format = disk.Driver.Type
	}
	for store := disk.BackingStore; store != nil; store = store.BackingStore {
		if isEmpty(store.Source) {
			all[len(all)-1].terminated = true
			break
		}
		next := layer{source: store.Source}
		if store.Format != nil {
			next.format = store.Format.Type
		}
		all = append(all, next)
	}
	return all
}

func isEmpty(source *libvirtxml.DomainDiskSource) bool {
	if source == nil || *source == (libvirtxml.DomainDiskSource{}) {
		return true
	}
	if source.Volume != nil {
		return source.Volume.Volume == ""
	}
	return (source.File != nil || source.Block != nil) && hostPath(source) == ""
}

func hostPath(source *libvirtxml.DomainDiskSource) string {
	switch {
	case source.File != nil:
		return source.File.File
	case source.Block != nil:
		return source.Block.Dev
	}
	return ""
}

// sourceAt points at an image. Of the old source, which may be nil, it keeps
// only what is needed to make sense of the image's bytes.
func sourceAt(image Image, old *libvirtxml.DomainDiskSource) *libvirtxml.DomainDiskSource {
	source := &libvirtxml.DomainDiskSource{}
	if old != nil {
		source.Encryption, source.Slices = old.Encryption, old.Slices
	}
	if image.Block {
		source.Block = &libvirtxml.DomainDiskSourceBlock{Dev: image.Path}
	} else {
		source.File = &libvirtxml.DomainDiskSourceFile{File: image.Path}
	}
	return source
}

func setFormat(disk *libvirtxml.DomainDisk, format string) {
	if disk.Driver == nil {
		disk.Driver = &libvirtxml.DomainDiskDriver{Name: "qemu"}
	}
	disk.Driver.Type = format
}

func isCDROM(disk *libvirtxml.DomainDisk) bool { return disk.Device == "cdrom" }

func target(disk *libvirtxml.DomainDisk) string {
	if disk.Target == nil {
		return ""
	}
	return disk.Target.Dev
}
