package config

// Libvirt is the [libvirt] section.
type Libvirt struct{}

// Hooks is a [hooks.NAME] section.
type Hooks struct{}

func defaultLibvirt() Libvirt { return Libvirt{} }

func (l Libvirt) validate() error { return nil }

func (h Hooks) validate() error { return nil }
