//go:build lab

package datasets

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/e2e/labtest"
	"github.com/synvault/synvault/internal/app"
)

// rig is the synvault binary with a pool to back up.
type rig struct {
	*harness.Host
	pool, repository string
}

// newRig makes a pool and runs a script with that as $1. The real zfs is
// reached through a wrapper, so that [rig.inject] can get in its way.
func newRig(t *testing.T, script string) *rig {
	t.Parallel()
	r := &rig{Host: harness.New(t), pool: labtest.Pool(t)}
	r.repository = r.Path("repository")
	labtest.Sh(t, script, r.pool)

	program, err := exec.LookPath("zfs")
	require.NoError(t, err)
	require.NoError(t, os.Mkdir(r.Path("bin"), 0o700))
	// Written by another process: a file that this one has open cannot be run.
	labtest.Sh(t, `echo "$1" >"$2"; chmod +x "$2"`, fmt.Sprintf("#!/bin/sh\nzfs=%s\n. %s\nexec $zfs \"$@\"", program, r.Path("fault")), r.Path("bin", "zfs"))
	r.Env = []string{"PATH=" + r.Path("bin") + ":" + os.Getenv("PATH")}
	r.inject("")
	return r
}

// inject has a script run ahead of each zfs command, with the program as $zfs.
func (r *rig) inject(script string) {
	require.NoError(r.T, os.WriteFile(r.Path("fault"), []byte(script), 0o600))
}

func (r *rig) backupArgs(dataset string) []string {
	return []string{"backup", "zfs:" + r.pool + "/" + dataset, "--to", r.repository}
}

func (r *rig) task(args ...string) app.Task {
	r.T.Helper()
	return r.JSON[app.Task](args...)
}

// held returns what [holds] gives if a point is the only anchor.
func (r *rig) held(p app.RestorePoint) map[string]string {
	var stored point
	stored.Manifest = harness.Manifest(r.T, r.repository, p)
	return stored.held()
}
