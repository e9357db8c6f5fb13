package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"time"
)

// Libvirt is the [libvirt] section.
type Libvirt struct {
	Socket string `toml:"socket"`
	// NVRAMDir and TPMDir are where libvirt keeps its VMs' firmware state.
	NVRAMDir string `toml:"nvram_dir"`
	TPMDir   string `toml:"tpm_dir"`
	// AgentTimeout is how long a guest's agent has to answer, even to a freeze.
	AgentTimeout Duration `toml:"agent_timeout"`
	// FreezeLimit is how long a frozen guest waits for its snapshot.
	FreezeLimit Duration `toml:"freeze_limit"`
}

// Hooks is a [hooks.NAME] section: what to run around the snapshot of the VM
// called NAME.
type Hooks struct {
	PreSnapshot  []string `toml:"pre_snapshot"`
	PostSnapshot []string `toml:"post_snapshot"`
	// Timeout applies to each hook. Zero stands for [DefaultHookTimeout].
	Timeout Duration `toml:"timeout"`
}

// DefaultHookTimeout is how long a hook may run unless its section says otherwise.
const DefaultHookTimeout = 5 * time.Minute

func defaultLibvirt() Libvirt {
	return Libvirt{
		Socket:       "/run/libvirt/libvirt-sock",
		NVRAMDir:     "/var/lib/libvirt/qemu/nvram",
		TPMDir:       "/var/lib/libvirt/swtpm",
		AgentTimeout: Duration{time.Minute},
		FreezeLimit:  Duration{time.Minute},
	}
}

func (l Libvirt) validate() error {
	for _, path := range []string{l.Socket, l.NVRAMDir, l.TPMDir} {
		if !filepath.IsAbs(path) {
			return fmt.Errorf("socket, nvram_dir and tpm_dir must be absolute paths, and %q is not", path)
		}
	}
	if l.AgentTimeout.Duration < time.Second || l.FreezeLimit.Duration < time.Second {
		return errors.New("agent_timeout and freeze_limit must be at least 1s")
	}
	return nil
}

func (h Hooks) validate() error {
	if len(h.PreSnapshot) == 0 && len(h.PostSnapshot) == 0 {
		return errors.New("set pre_snapshot or post_snapshot to a program and its arguments")
	}
	if h.Timeout.Duration < 0 {
		return errors.New("timeout must not be negative")
	}
	return nil
}
