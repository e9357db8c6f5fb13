// Package definition reads and rewrites libvirt domain XML. It does no I/O.
package definition

import (
	"fmt"
	"slices"

	"libvirt.org/go/libvirtxml"
)

// Definition is the configuration of one VM.
type Definition struct {
	domain libvirtxml.Domain
}

// Parse reads domain XML.
func Parse(document string) (*Definition, error) {
	var d Definition
	if err := d.domain.Unmarshal(document); err != nil {
		return nil, fmt.Errorf("read the VM's definition: %w", err)
	}
	if d.domain.Devices == nil {
		d.domain.Devices = &libvirtxml.DomainDeviceList{}
	}
	if d.domain.OS == nil {
		d.domain.OS = &libvirtxml.DomainOS{}
	}
	if d.domain.OS.Type == nil {
		d.domain.OS.Type = &libvirtxml.DomainOSType{Type: "hvm"}
	}
	return &d, nil
}

// XML returns the whole definition, passwords included.
func (d *Definition) XML() (string, error) { return d.domain.Marshal() }

func (d *Definition) copy() (*Definition, error) {
	document, err := d.XML()
	if err != nil {
		return nil, err
	}
	return Parse(document)
}

// Platform is the kind of machine that a VM needs from its host.
type Platform struct {
	// Hypervisor is "kvm" or "qemu".
	Hypervisor string
	Arch       string
	Machine    string
}

// Platform returns what the VM needs from its host.
func (d *Definition) Platform() Platform {
	return Platform{Hypervisor: d.domain.Type, Arch: d.domain.OS.Type.Arch, Machine: d.domain.OS.Type.Machine}
}

// AdoptLive takes over the disks of the running VM, which hot-plugging and block
// jobs can have changed. The rest stays as configured, because a live
// definition is tied to its host by an expanded CPU model and the like.
func (d *Definition) AdoptLive(live *Definition) {
	disks := &d.domain.Devices.Disks
	for _, disk := range live.domain.Devices.Disks {
		i := slices.IndexFunc(*disks, func(other libvirtxml.DomainDisk) bool { return target(&other) == target(&disk) })
		if i < 0 {
			// The configuration may have given its address and boot order to another device.
			disk.Address, disk.Alias, disk.Boot, disk.Mirror = nil, nil, nil, nil
			*disks = append(*disks, disk)
			continue
		}
		configured := &(*disks)[i]
		configured.Driver, configured.Source, configured.BackingStore = disk.Driver, disk.Source, disk.BackingStore
	}
}

// Redacted returns the definition without its passwords, and without the
// free-form parts in which people keep others.
func (d *Definition) Redacted() (string, error) {
	public, err := d.copy()
	if err != nil {
		return "", err
	}
	domain := &public.domain
	domain.Description, domain.OS.Cmdline, domain.BootloaderArgs = "", "", ""
	domain.Metadata, domain.SysInfo, domain.QEMUCommandline, domain.QEMUOverride = nil, nil, nil, nil

	for _, graphic := range domain.Devices.Graphics {
		switch {
		case graphic.VNC != nil:
			graphic.VNC.Passwd = ""
		case graphic.Spice != nil:
			graphic.Spice.Passwd = ""
		case graphic.RDP != nil:
			graphic.RDP.Passwd = ""
		}
	}
	for i := range domain.Devices.Disks {
		for _, layer := range layers(&domain.Devices.Disks[i]) {
			layer.source.Cookies = nil
			if layer.source.Network != nil {
				layer.source.Network.Query = ""
			}
		}
	}
	return public.XML()
}
