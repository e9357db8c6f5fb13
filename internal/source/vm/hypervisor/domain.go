package hypervisor

import (
	"cmp"
	"context"
	"slices"

	"github.com/digitalocean/go-libvirt"
	"github.com/google/uuid"
	"libvirt.org/go/libvirtxml"

	"github.com/synvault/synvault/internal/source/vm/definition"
)

// Domain identifies a VM.
type Domain struct {
	Name string
	UUID uuid.UUID
}

// State is what a VM is doing.
type State string

// The states.
const (
	Running State = "running"
	Paused  State = "paused"
	// Saved is stopped with its memory, unwritten data included, in a file.
	Saved   State = "saved"
	ShutOff State = "shut off"
)

// Alive reports whether the VM has a QEMU process.
func (s State) Alive() bool { return s == Running || s == Paused }

func byID(id uuid.UUID) libvirt.Domain { return libvirt.Domain{UUID: libvirt.UUID(id)} }

// Domains lists the host's VMs by name.
func (c Client) Domains(ctx context.Context) (domains []Domain, err error) {
	err = c.call(ctx, callLimit, func(l *libvirt.Libvirt) error {
		all, _, err := l.ConnectListAllDomains(1, 0)
		for _, domain := range all {
			domains = append(domains, Domain{Name: domain.Name, UUID: uuid.UUID(domain.UUID)})
		}
		return err
	})
	slices.SortFunc(domains, func(a, b Domain) int { return cmp.Compare(a.Name, b.Name) })
	return domains, err
}

// State returns what a VM is doing.
func (c Client) State(ctx context.Context, id uuid.UUID) (state State, err error) {
	err = c.call(ctx, callLimit, func(l *libvirt.Libvirt) error {
		state, err = stateOf(l, byID(id))
		return err
	})
	return state, err
}

func stateOf(l *libvirt.Libvirt, domain libvirt.Domain) (State, error) {
	code, _, err := l.DomainGetState(domain, 0)
	if err != nil {
		return "", err
	}
	switch libvirt.DomainState(code) {
	case libvirt.DomainRunning, libvirt.DomainBlocked, libvirt.DomainShutdown:
		return Running, nil
	case libvirt.DomainShutoff:
		saved, err := l.DomainHasManagedSaveImage(domain, 0)
		if saved == 1 {
			return Saved, err
		}
		return ShutOff, err
	default: // also asleep, or crashed and kept for inspection
		return Paused, nil
	}
}

// Definition returns a VM's configuration with the disks that it has now, and
// with volumes resolved to paths.
func (c Client) Definition(ctx context.Context, id uuid.UUID) (configured *definition.Definition, err error) {
	err = c.call(ctx, callLimit, func(l *libvirt.Libvirt) error {
		if configured, err = readDefinition(l, id, libvirt.DomainXMLInactive); err != nil {
			return err
		}
		live, err := readDefinition(l, id, 0)
		if err != nil {
			return err
		}
		configured.AdoptLive(live)
		configured.ResolveVolumes(func(pool, volume string) (definition.Image, bool) { return findVolume(l, pool, volume) })
		return ctx.Err()
	})
	return configured, err
}

func readDefinition(l *libvirt.Libvirt, id uuid.UUID, flags libvirt.DomainXMLFlags) (*definition.Definition, error) {
	document, err := l.DomainGetXMLDesc(byID(id), flags|libvirt.DomainXMLSecure)
	if err != nil {
		return nil, err
	}
	return definition.Parse(document)
}

func findVolume(l *libvirt.Libvirt, poolName, name string) (image definition.Image, found bool) {
	pool, err := l.StoragePoolLookupByName(poolName)
	if err != nil {
		return image, false
	}
	handle, err := l.StorageVolLookupByName(pool, name)
	if err != nil {
		return image, false
	}
	document, err := l.StorageVolGetXMLDesc(handle, 0)
	var volume libvirtxml.StorageVolume
	if err != nil || volume.Unmarshal(document) != nil || volume.Target == nil {
		return image, false
	}
	image = definition.Image{Path: volume.Target.Path, Format: "raw", Block: volume.Type == "block"}
	if format := volume.Target.Format; volume.Type == "file" && format != nil {
		image.Format = format.Type
	}
	return image, volume.Type == "file" || image.Block
}

// CheckPlatform fails if the host cannot run VMs of a kind.
func (c Client) CheckPlatform(ctx context.Context, platform definition.Platform) error {
	optional := func(s string) libvirt.OptString {
		if s == "" {
			return nil
		}
		return libvirt.OptString{s}
	}
	return c.call(ctx, callLimit, func(l *libvirt.Libvirt) error {
		_, err := l.ConnectGetDomainCapabilities(nil, optional(platform.Arch), optional(platform.Machine), optional(platform.Hypervisor), 0)
		return err
	})
}

// Define adds a VM without starting it. libvirt refuses if another has its name.
func (c Client) Define(ctx context.Context, document string) error {
	return c.call(ctx, callLimit, func(l *libvirt.Libvirt) error {
		_, err := l.DomainDefineXML(document)
		return err
	})
}

// Undefine forgets a VM and leaves its files.
func (c Client) Undefine(ctx context.Context, id uuid.UUID) error {
	return c.call(ctx, callLimit, func(l *libvirt.Libvirt) error {
		return l.DomainUndefineFlags(byID(id), libvirt.DomainUndefineKeepNvram)
	})
}
