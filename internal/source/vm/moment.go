package vm

import (
	"cmp"
	"context"
	"fmt"

	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/process"
	"github.com/synvault/synvault/internal/source/vm/definition"
	"github.com/synvault/synvault/internal/source/vm/freeze"
	"github.com/synvault/synvault/internal/source/vm/hypervisor"
	"github.com/synvault/synvault/internal/stall"
	"github.com/synvault/synvault/pkg/events"
)

// moment is all that happens around a VM's snapshot, and what came of it.
type moment struct {
	host   *Host
	run    events.RunRequested
	domain hypervisor.Domain
	loose  []definition.File

	firmware firmware
	freeze   freeze.Outcome
	warnings []string
}

// take runs the hooks outside the freeze, because they may need the guest.
func (m *moment) take(ctx context.Context, snapshot func(context.Context) error) (err error) {
	hooks, named := m.host.hooks[m.domain.Name]
	if !named {
		hooks = m.host.hooks[m.run.Job.Source.Name] // the VM has been renamed since
	}
	// The second hook undoes the first, which may have got halfway.
	defer func() {
		result := "SYNVAULT_SNAPSHOT=taken"
		if err != nil {
			result = "SYNVAULT_SNAPSHOT=failed"
		}
		if failure := m.hook(context.WithoutCancel(ctx), hooks, hooks.PostSnapshot, result); failure != nil {
			m.warnings = append(m.warnings, fmt.Sprintf("the post_snapshot hook failed: %v", failure))
		}
		for _, warning := range m.warnings {
			if err != nil { // a failed run has no other way to say it
				err = fmt.Errorf("%w; also, %s", err, warning)
			}
		}
	}()
	if err := m.hook(ctx, hooks, hooks.PreSnapshot); err != nil {
		return events.Errorf(events.CodeSnapshotFailed, "the pre_snapshot hook failed: %w", err)
	}
	if m.firmware, err = readFirmware(m.loose); err != nil {
		return events.Errorf(events.CodeSourceFailed, "%w", err)
	}
	return m.quiesce(ctx, snapshot)
}

func (m *moment) hook(ctx context.Context, hooks config.Hooks, argv []string, env ...string) error {
	if len(argv) == 0 {
		return nil
	}
	defer stall.Pause(ctx)()
	limit := cmp.Or(hooks.Timeout.Duration, config.DefaultHookTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("still running after %s", limit))
	defer cancel()
	env = append(env, "SYNVAULT_VM="+m.domain.Name, "SYNVAULT_JOB="+m.run.Job.Name, "SYNVAULT_RUN="+string(m.run.ID))
	_, err := process.Command{Argv: argv, Env: env}.Run(ctx)
	return err
}

func (m *moment) quiesce(ctx context.Context, snapshot func(context.Context) error) error {
	state, err := m.host.libvirt.State(ctx, m.domain.UUID)
	if err != nil {
		return err
	}
	// A VM that is shut off has nothing in memory that its disks lack.
	required := m.run.Job.Quiesce == events.QuiesceRequire && state != hypervisor.ShutOff
	check := func(problem string) error {
		if required && problem != "" {
			return events.Errorf(events.CodeSnapshotFailed, "the job requires a quiesced guest, but %s; --quiesce try would accept that", problem)
		}
		return nil
	}
	work := func(problem string) error {
		if err := check(problem); err != nil {
			return err
		}
		return snapshot(ctx)
	}

	switch {
	case state != hypervisor.Running:
		m.freeze.Problem = "the VM was " + string(state)
	case m.run.Job.Quiesce == events.QuiesceOff:
		m.freeze.Problem = "quiescing is off for this job"
	}
	if m.freeze.Problem != "" {
		return work(m.freeze.Problem)
	}
	m.freeze, err = m.host.freezer.Around(ctx, m.domain, work)
	if m.freeze.Stuck {
		m.warnings = append(m.warnings, fmt.Sprintf("VM %s may still be frozen; synvault will keep trying to thaw it", m.domain.Name))
	}
	return cmp.Or(err, check(m.freeze.Problem))
}
