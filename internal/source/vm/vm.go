// Package vm backs up libvirt virtual machines whose disks are on ZFS, and
// restores them as new ones. Snapshots, sends and receives are the work of
// package dataset.
package vm

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/source"
	"github.com/synvault/synvault/internal/source/dataset"
	"github.com/synvault/synvault/internal/source/vm/freeze"
	"github.com/synvault/synvault/internal/source/vm/hypervisor"
	"github.com/synvault/synvault/internal/stall"
	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/zfs"
)

// Host is the [source.Source] and [source.Target] for this machine's VMs.
type Host struct {
	zfs      *zfs.Client
	datasets *dataset.Host
	libvirt  hypervisor.Client
	freezer  freeze.Freezer
	dirs     firmwareDirs
	hooks    map[string]config.Hooks
}

// New connects to nothing. The program must answer [freeze.Command].
func New(client *zfs.Client, datasets *dataset.Host, cfg config.Config, stateDir string) *Host {
	libvirt := hypervisor.Client{Socket: cfg.Libvirt.Socket}
	return &Host{
		zfs:      client,
		datasets: datasets,
		libvirt:  libvirt,
		freezer: freeze.Freezer{
			Libvirt:      libvirt,
			Dir:          filepath.Join(stateDir, "frozen"),
			AgentTimeout: cfg.Libvirt.AgentTimeout.Duration,
			Limit:        cfg.Libvirt.FreezeLimit.Duration,
		},
		dirs:  firmwareDirs{nvram: cfg.Libvirt.NVRAMDir, tpm: cfg.Libvirt.TPMDir},
		hooks: cfg.Hooks,
	}
}

// Inspect implements [source.Source].
func (h *Host) Inspect(ctx context.Context, src events.Source) ([]events.Found, error) {
	domains, err := h.libvirt.Domains(ctx)
	if err != nil {
		return nil, err
	}
	if src.Name != "" {
		domain, err := pick(domains, src)
		if err != nil {
			return nil, err
		}
		domains = []hypervisor.Domain{domain}
	}
	all := make([]events.Found, len(domains))
	for i, domain := range domains {
		stall.Touch(ctx)
		found := &all[i]
		found.Source = events.Source{Kind: events.SourceVM, Name: domain.Name, Host: src.Host, UUID: domain.UUID.String()}
		state, err := h.libvirt.State(ctx, domain.UUID)
		if err != nil {
			found.Problem = err.Error()
			continue
		}
		survey, err := h.survey(ctx, domain, nil)
		if err != nil {
			found.Problem = err.Error()
		}
		found.State, found.Datasets = string(state), survey.datasets
	}
	return all, ctx.Err()
}

// pick goes by UUID if the source has one, so that a job never follows its
// name to another VM.
func pick(domains []hypervisor.Domain, src events.Source) (hypervisor.Domain, error) {
	i := slices.IndexFunc(domains, func(d hypervisor.Domain) bool {
		return d.UUID.String() == src.UUID || src.UUID == "" && d.Name == src.Name
	})
	switch {
	case i >= 0:
		return domains[i], nil
	case src.UUID == "":
		return hypervisor.Domain{}, events.Errorf(events.CodeSourceNotFound, "there is no VM %q; `synvault vms` lists them", src.Name)
	}
	return hypervisor.Domain{}, events.Errorf(events.CodeSourceNotFound,
		"the VM %q with UUID %s is no longer defined; if another has replaced it, use `synvault job rebind`", src.Name, src.UUID)
}

// Settle implements [source.Source].
func (h *Host) Settle(ctx context.Context, anchoring source.Anchoring) ([]string, error) {
	return h.datasets.Settle(ctx, anchoring)
}

// Frozen names the guests that synvault froze and has not seen thawed.
func (h *Host) Frozen() ([]string, error) {
	guests, err := h.freezer.Pending()
	names := make([]string, len(guests))
	for i, guest := range guests {
		names[i] = guest.Name
	}
	return names, err
}

// Thaw thaws the guests that a crash left frozen, and names those for which
// that worked. It touches libvirt only if there are any.
func (h *Host) Thaw(ctx context.Context) (thawed []string, err error) {
	guests, err := h.freezer.Pending()
	if err != nil {
		return nil, err
	}
	problems := make([]error, len(guests))
	var all sync.WaitGroup
	for i, guest := range guests {
		all.Go(func() {
			if err := h.freezer.Thaw(ctx, guest); err != nil {
				problems[i] = fmt.Errorf("VM %s may still be frozen: %w", guest.Name, err)
			}
		})
	}
	all.Wait()
	for i, guest := range guests {
		if problems[i] == nil {
			thawed = append(thawed, guest.Name)
		}
	}
	return thawed, errors.Join(problems...)
}
