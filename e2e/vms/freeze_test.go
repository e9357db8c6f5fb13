//go:build lab

package vms

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/e2e/labtest"
	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/pkg/events"
)

func answer(count int, problem string) func() (int, error) {
	return func() (int, error) {
		if problem != "" {
			return 0, errors.New(problem)
		}
		return count, nil
	}
}

func (r *rig) awaitNoIntent(t *testing.T) {
	t.Helper()
	harness.Wait(t, "the intent to be cleared", func() bool {
		frozen, err := r.host().Frozen()
		return err == nil && len(frozen) == 0
	})
}

func TestQuiesce(t *testing.T) {
	besideTheGuest(t)
	pool := labtest.Pool(t)
	m, agent := startWithFakeAgent(t, machine{Name: "db", Devices: blockDisk("vda", zvol(t, pool+"/db"))})
	try, off, required := jobOf(m), jobOf(m), jobOf(m)
	off.Quiesce, required.Quiesce = events.QuiesceOff, events.QuiesceRequire
	say := func(words string) string { return "echo " + words + " >>" + agent.journal }
	run := func(name string, f faults, test func(*testing.T, *rig)) {
		t.Run(name, func(t *testing.T) {
			agent.reset(t, f)
			r := newRig(t)
			test(t, r)
			r.awaitNoIntent(t)
			assert.False(t, agent.isFrozen())
		})
	}
	crashConsistent := func(t *testing.T, r *rig, job events.Job, reason string) {
		t.Helper()
		capture, err := r.capture(t.Context(), job)
		require.NoError(t, err)
		assert.False(t, capture.Snapshot.Quiesced)
		assert.Contains(t, capture.Snapshot.QuiesceSkippedReason, reason)
	}
	refused := func(t *testing.T, r *rig, reason string) {
		t.Helper()
		_, err := r.capture(t.Context(), required)
		assert.ErrorContains(t, err, "requires a quiesced guest")
		assert.ErrorContains(t, err, reason)
	}

	run("only the snapshot happens inside the freeze", faults{}, func(t *testing.T, r *rig) {
		beforeZFS(t, pool, "", say(`"$1"`))
		r.config.Hooks = map[string]config.Hooks{"db": {
			PreSnapshot:  []string{"sh", "-c", say("pre-$SYNVAULT_VM")},
			PostSnapshot: []string{"sh", "-c", say("post-$SYNVAULT_SNAPSHOT")},
		}}
		capture, err := r.capture(t.Context(), required)
		require.NoError(t, err)
		assert.True(t, capture.Snapshot.Quiesced)
		assert.Empty(t, capture.Snapshot.QuiesceSkippedReason)
		assert.Positive(t, capture.Snapshot.FreezeMillis)
		assert.Contains(t, readFile(t, agent.journal), "\npre-db\nfreeze\nsnapshot\nthaw\npost-taken\n")
	})
	run("a hook that hangs fails the run and is undone", faults{}, func(t *testing.T, r *rig) {
		r.config.Hooks = map[string]config.Hooks{"db": {
			PreSnapshot:  []string{"sleep", "600"},
			PostSnapshot: []string{"sh", "-c", say("post-$SYNVAULT_SNAPSHOT") + "; echo oops >&2; exit 1"},
			Timeout:      config.Duration{Duration: 3 * time.Second},
		}}
		_, err := r.capture(t.Context(), try)
		assert.ErrorContains(t, err, "pre_snapshot hook failed: sleep: still running after 3s")
		assert.ErrorContains(t, err, "oops")
		assert.Equal(t, []string{"post-failed"}, agent.history(t))
	})
	run("off", faults{}, func(t *testing.T, r *rig) {
		crashConsistent(t, r, off, "off for this job")
		assert.Empty(t, agent.history(t))
	})
	run("a mount refuses to freeze", faults{freeze: answer(0, "failed to freeze /mnt")}, func(t *testing.T, r *rig) {
		crashConsistent(t, r, try, "failed to freeze /mnt")
		refused(t, r, "failed to freeze /mnt")
	})
	run("nothing freezes", faults{freeze: answer(0, "")}, func(t *testing.T, r *rig) {
		crashConsistent(t, r, try, "no filesystem")
	})
	run("Windows has let go", faults{thaw: answer(0, "fsfreeze is limited up to 10 seconds")}, func(t *testing.T, r *rig) {
		crashConsistent(t, r, try, "limited up to 10 seconds")
		refused(t, r, "limited up to 10 seconds")
	})
	run("something else has thawed", faults{thaw: answer(0, "")}, func(t *testing.T, r *rig) {
		crashConsistent(t, r, try, "did not stay frozen")
	})
	run("something else has frozen", faults{}, func(t *testing.T, r *rig) {
		virsh(t, "domfsfreeze", m.Name)
		crashConsistent(t, r, try, "something else")
		assert.True(t, agent.isFrozen())
		virsh(t, "domfsthaw", m.Name)
	})
	run("the snapshot outlasts the limit", faults{}, func(t *testing.T, r *rig) {
		r.config.Libvirt.FreezeLimit.Duration = time.Second
		beforeZFS(t, pool, "snapshot", "until grep -q thaw "+agent.journal+"; do sleep 0.2; done")
		crashConsistent(t, r, try, "thawed after 1s")
	})
	run("the snapshot fails", faults{}, func(t *testing.T, r *rig) {
		beforeZFS(t, pool, "snapshot", "exit 1")
		_, err := r.capture(t.Context(), try)
		assert.Equal(t, events.CodeSnapshotFailed, events.CodeOf(err))
		assert.Equal(t, []string{"freeze", "thaw"}, agent.history(t))
	})

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	run("the run is cancelled", faults{freeze: func() (int, error) { cancel(); return 1, nil }}, func(t *testing.T, r *rig) {
		_, err := r.capture(ctx, try)
		assert.ErrorIs(t, err, context.Canceled)
		agent.awaitThaw(t)
	})

	late := make(chan struct{})
	run("the freeze ends after the run has", faults{freeze: func() (int, error) { <-late; return 1, nil }}, func(t *testing.T, r *rig) {
		r.config.Libvirt.AgentTimeout.Duration = 5 * time.Second
		capture, err := r.capture(t.Context(), try)
		assert.True(t, agent.isFrozen())
		close(late)
		require.NoError(t, err)
		assert.False(t, capture.Snapshot.Quiesced)
		assert.Contains(t, capture.Warnings, "VM db may still be frozen; synvault will keep trying to thaw it")
		agent.awaitThaw(t)
	})
	run("the watchdog is killed", faults{}, func(t *testing.T, r *rig) {
		beforeZFS(t, pool, "snapshot", "for p in $(pgrep -P $PPID -x exe); do ls -l /proc/$p/fd | grep -q "+m.UUID+" && kill -9 $p; done")
		crashConsistent(t, r, try, "watchdog died")
	})
	run("the VM is paused", faults{}, func(t *testing.T, r *rig) {
		virsh(t, "suspend", m.Name)
		crashConsistent(t, r, try, "the VM was paused")
		refused(t, r, "the VM was paused")
		assert.Equal(t, "paused", virsh(t, "domstate", m.Name))
		assert.Empty(t, agent.history(t))
	})
	run("the VM is shut off", faults{}, func(t *testing.T, r *rig) {
		virsh(t, "destroy", m.Name)
		crashConsistent(t, r, required, "the VM was shut off")
	})
}
