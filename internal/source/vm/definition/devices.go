package definition

import (
	"fmt"

	"libvirt.org/go/libvirtxml"
)

// devices names every kind of device that a twin keeps, so that a kind which
// libvirt adds later cannot bring a path along unseen.
func (r *rewriter) devices() {
	old := r.domain.Devices
	r.domain.Devices = &libvirtxml.DomainDeviceList{
		Emulator:     old.Emulator,
		Disks:        old.Disks,
		Controllers:  old.Controllers,
		Sounds:       old.Sounds,
		Videos:       old.Videos,
		RedirFilters: old.RedirFilters,
		Hubs:         old.Hubs,
		Watchdogs:    old.Watchdogs,
		MemBalloon:   old.MemBalloon,
		NVRAM:        old.NVRAM,
		Panics:       old.Panics,
		IOMMU:        old.IOMMU,
		IOMMUs:       old.IOMMUs,
		Crypto:       old.Crypto,
		VSock:        old.VSock,
		PStore:       old.PStore,

		Interfaces:  keep(old.Interfaces, r.nic),
		Graphics:    keep(old.Graphics, display),
		Channels:    keep(old.Channels, r.channel),
		Filesystems: keep(old.Filesystems, r.share),
		TPMs:        keep(old.TPMs, r.tpm),
		Audios:      keep(old.Audios, audio),

		Serials: keep(old.Serials, func(d *libvirtxml.DomainSerial) bool {
			return r.terminal("a serial port", &d.Source, &d.Protocol, &d.Log)
		}),
		Parallels: keep(old.Parallels, func(d *libvirtxml.DomainParallel) bool {
			return r.terminal("a parallel port", &d.Source, &d.Protocol, &d.Log)
		}),
		Consoles: keep(old.Consoles, func(d *libvirtxml.DomainConsole) bool {
			d.TTY = ""
			return r.terminal("a console", &d.Source, &d.Protocol, &d.Log)
		}),

		RedirDevs: keep(old.RedirDevs, func(d *libvirtxml.DomainRedirDev) bool {
			return r.unless(hasEndpoint(d.Source), "a redirected USB device")
		}),
		Smartcards: keep(old.Smartcards, func(d *libvirtxml.DomainSmartcard) bool {
			return r.unless(hasEndpoint(d.Passthrough) || d.Database != "", "a smart card")
		}),
		Inputs: keep(old.Inputs, func(d *libvirtxml.DomainInput) bool {
			return r.unless(d.Type == "passthrough" || d.Type == "evdev", "an input device of the host")
		}),
		RNGs: keep(old.RNGs, func(d *libvirtxml.DomainRNG) bool {
			return r.unless(d.Backend != nil && d.Backend.EGD != nil, "an entropy daemon")
		}),
		Memorydevs: keep(old.Memorydevs, func(d *libvirtxml.DomainMemorydev) bool { return r.unless(isPersistentMemory(*d), "persistent memory") }),
	}
	r.unless(len(old.Hostdevs) > 0, "hardware that is passed through")
	r.unless(len(old.Shmems) > 0, "shared memory")
	r.unless(len(old.Leases) > 0, "a lease")
	if old.VSock != nil {
		old.VSock.CID = &libvirtxml.DomainVSockCID{Auto: "yes"}
	}
	if old.PStore != nil {
		old.PStore.Path = ""
	}
}

// unless keeps a device that is not shared, and notes one that is.
func (r *rewriter) unless(shared bool, what string) bool {
	if shared {
		r.note("%s was left out, because the original may be using it", what)
	}
	return !shared
}

// hasEndpoint reports whether a character device is tied to a path or a port.
func hasEndpoint(source *libvirtxml.DomainChardevSource) bool {
	return source != nil && (source.Dev != nil || source.File != nil || source.Pipe != nil || source.NMDM != nil ||
		source.UNIX != nil || source.TCP != nil || source.UDP != nil)
}

func (r *rewriter) terminal(what string, source **libvirtxml.DomainChardevSource, protocol **libvirtxml.DomainChardevProtocol, log **libvirtxml.DomainChardevLog) bool {
	if *log != nil {
		r.note("%s no longer logs to a file", what)
		*log = nil
	}
	tied := hasEndpoint(*source)
	if tied {
		r.note("%s is now a pseudo-terminal", what)
	}
	if tied || *source != nil && (*source).Pty != nil {
		*source, *protocol = &libvirtxml.DomainChardevSource{Pty: &libvirtxml.DomainChardevSourcePty{}}, nil
	}
	return true
}

func (r *rewriter) channel(channel *libvirtxml.DomainChannel) bool {
	if channel.Target == nil || channel.Target.VirtIO == nil {
		return r.unless(true, "a forwarded channel")
	}
	if channel.Source != nil && channel.Source.UNIX != nil {
		// Given no path, libvirt makes a socket of the VM's own.
		channel.Source.UNIX, channel.Log = &libvirtxml.DomainChardevSourceUNIX{Mode: "bind"}, nil
		return true
	}
	return r.terminal(fmt.Sprintf("channel %q", channel.Target.VirtIO.Name), &channel.Source, &channel.Protocol, &channel.Log)
}

func (r *rewriter) share(share *libvirtxml.DomainFilesystem) bool {
	share.Binary = nil
	readOnly := share.ReadOnly != nil && share.Source != nil && share.Source.Mount != nil && r.twin.Exists(share.Source.Mount.Dir)
	return r.unless(!readOnly || share.Source.Mount.Socket != "", shareName(*share))
}

func (r *rewriter) tpm(tpm *libvirtxml.DomainTPM) bool {
	own := tpm.Backend != nil && tpm.Backend.Emulator != nil && tpm.Backend.Emulator == r.emulatedTPM()
	if own {
		r.note("the VM has a new UUID, so a guest that seals keys to its TPM, as BitLocker does, may ask for its recovery key")
	}
	return r.unless(!own, "a TPM that libvirt does not manage")
}

func audio(audio *libvirtxml.DomainAudio) bool {
	if audio.File != nil {
		audio.File, audio.None = nil, &libvirtxml.DomainAudioNone{}
	}
	return true
}

// display leaves the choice of ports and sockets to libvirt.
func display(graphic *libvirtxml.DomainGraphic) bool {
	var listeners []libvirtxml.DomainGraphicListener
	switch {
	case graphic.VNC != nil:
		vnc := graphic.VNC
		vnc.Port, vnc.AutoPort, vnc.Socket, listeners = 0, "yes", "", vnc.Listeners
		if vnc.WebSocket != 0 {
			vnc.WebSocket = -1
		}
	case graphic.Spice != nil:
		spice := graphic.Spice
		spice.Port, spice.TLSPort, spice.AutoPort, listeners = 0, 0, "yes", spice.Listeners
	case graphic.RDP != nil:
		rdp := graphic.RDP
		rdp.Port, rdp.AutoPort, listeners = 0, "yes", rdp.Listeners
	case graphic.DBus != nil:
		graphic.DBus.Address = ""
	}
	for _, listener := range listeners {
		if listener.Socket != nil {
			listener.Socket.Socket = ""
		}
	}
	return true
}
