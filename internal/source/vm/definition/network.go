package definition

import "libvirt.org/go/libvirtxml"

// nic clears whatever identifies an interface; libvirt makes up the rest,
// beginning with a MAC address.
func (r *rewriter) nic(nic *libvirtxml.DomainInterface) bool {
	if !r.unless(isExclusive(nic), "a network interface with a fixed device, socket or port") {
		return false
	}
	nic.MAC, nic.Target = nil, nil
	r.unless(len(nic.PortForward) > 0, "port forwarding")
	nic.PortForward = nil
	if nic.Backend != nil {
		nic.Backend.LogFile = ""
	}
	if nic.Source != nil && nic.Source.Network != nil {
		nic.Source.Network.PortID = ""
	}
	if nic.Source != nil && nic.Source.Ethernet != nil {
		// The host would route the original's addresses to the twin.
		*nic.Source.Ethernet = libvirtxml.DomainInterfaceSourceEthernet{}
	}
	if nic.VirtualPort != nil && nic.VirtualPort.Params != nil {
		clearPortIDs(nic.VirtualPort.Params)
	}
	for _, script := range []**libvirtxml.DomainInterfaceScript{&nic.Script, &nic.DownScript} {
		if *script != nil && !r.installed((*script).Path) {
			r.note("the network script %s was left out, because this host does not have it under /etc or /usr", (*script).Path)
			*script = nil
		}
	}
	return true
}

// isExclusive reports whether an interface takes something that only one VM can have.
func isExclusive(nic *libvirtxml.DomainInterface) bool {
	source := nic.Source
	if source == nil {
		return false
	}
	return source.VHostUser != nil || source.Server != nil || source.UDP != nil || source.Hostdev != nil || source.VDPA != nil ||
		source.Direct != nil && source.Direct.Mode == "passthrough" ||
		nic.Target != nil && nic.Target.Managed == "no"
}

func clearPortIDs(port *libvirtxml.DomainInterfaceVirtualPortParams) {
	switch {
	case port.Any != nil:
		port.Any.InterfaceID, port.Any.InstanceID = "", ""
	case port.OpenVSwitch != nil:
		port.OpenVSwitch.InterfaceID = ""
	case port.MidoNet != nil:
		port.MidoNet.InterfaceID = ""
	case port.VEPA8021QBG != nil:
		port.VEPA8021QBG.InstanceID = ""
	}
}
