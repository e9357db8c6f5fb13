//go:build lab

// Package repositories takes real ZFS chains through every kind of repository.
package repositories

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/e2e/labtest"
	"github.com/synvault/synvault/e2e/s3test"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/pkg/events"
)

// A shape is the arguments of zfs create for a source. One dataset is enough to
// try a repository, and each more costs seconds under emulation.
type shape string

const (
	filesystem shape = ""
	zvol       shape = "-s -V 1M"
)

// rig is a host with a pool, whose dataset "data" is the source.
type rig struct {
	*harness.Host
	t     *testing.T
	pool  string
	shape shape
	runs  int64
}

func newRig(t *testing.T, source shape, config ...string) *rig {
	r := &rig{Host: harness.New(t, config...), t: t, pool: labtest.Pool(t), shape: source}
	r.Env = s3test.Env()
	labtest.Sh(t, `zfs create $1 $2`, string(source), r.source())
	return r
}

func (r *rig) source() string { return r.pool + "/data" }

// backUp changes the source and backs it up.
func (r *rig) backUp(to string, want events.BackupType) app.Task {
	r.t.Helper()
	file := "/" + r.source() + "/file"
	if r.shape == zvol {
		file = labtest.Device(r.t, r.source())
	}
	r.runs++
	labtest.Scribble(r.t, file, r.runs<<17, 64<<10)
	run := r.JSON[app.Task]("backup", "zfs:"+r.source(), "--to", to)
	require.Equal(r.t, want, run.BackupType)
	return run
}

func (r *rig) chain(to string) app.Task {
	r.t.Helper()
	r.backUp(to, events.Full)
	return r.backUp(to, events.Incremental)
}

// recover adds a location to an empty host, and restores everything from it.
func (r *rig) recover(location string, points int, options ...string) (dataset string) {
	r.t.Helper()
	assert.Equal(r.t, points, r.JSON[app.Repository]("repo", "add", "found", location, "--existing").Points)
	restores := r.JSON[[]app.Task](append([]string{"restore", "--all", "--pool", r.pool}, options...)...)
	require.Len(r.t, restores, 1)
	r.assertRestored(restores[0].Restored.Name)
	return restores[0].Restored.Name
}

func (r *rig) assertRestored(dataset string) {
	r.t.Helper()
	assert.Equal(r.t, labtest.Fingerprint(r.t, r.source()), labtest.Fingerprint(r.t, dataset))
}

func (r *rig) assertExports() {
	r.t.Helper()
	disk, err := os.ReadFile(labtest.Device(r.t, r.source()))
	require.NoError(r.t, err)
	assert.True(r.t, bytes.Equal(disk, []byte(r.Run("export", r.pool+"-data", "--output", "-"))))
}
