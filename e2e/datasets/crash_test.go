//go:build lab

package datasets

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/labtest"
	"github.com/synvault/synvault/pkg/events"
)

// killAfter runs a command, which is killed as soon as a zfs verb has done its work.
func (r *rig) killAfter(verb string, args ...string) {
	r.T.Helper()
	r.inject(fmt.Sprintf(`if [ $1 = %s ]; then $zfs "$@"; kill -9 $PPID; exit; fi`, verb))
	defer r.inject("")
	require.Equal(r.T, -1, r.Try(args...).Status, "zfs %s was never run", verb)
}

func TestKillAtEachStep(t *testing.T) {
	r := newRig(t, twoFilesystems)
	backup := r.backupArgs("vm")
	r.Run(backup...)

	count := 1
	for _, step := range []struct {
		verb      string
		committed bool
	}{{"snapshot", false}, {"hold", false}, {"send", false}, {"holds", true}, {"release", true}} {
		labtest.Scribble(t, "/"+r.pool+"/vm/data/"+step.verb, 0, 10_000)
		r.killAfter(step.verb, backup...)
		if step.committed {
			count++
		}
		points := r.Points()
		require.Len(t, points, count, step.verb)
		require.Equal(t, r.held(points[count-1]), holds(t, r.pool), step.verb)
		require.Empty(t, r.Strays(r.repository, points), step.verb)
	}

	before := labtest.Contents(t, r.pool)
	r.killAfter("receive", "restore", r.pool+"-vm")
	require.NotEqual(t, before, labtest.Contents(t, r.pool))
	assert.Contains(t, r.Run("verify"), "Verified 3 points")
	assert.Equal(t, before, labtest.Contents(t, r.pool))

	assert.Equal(t, events.Incremental, r.task(backup...).BackupType)
	assert.Equal(t, labtest.Fingerprint(t, r.pool+"/vm"), labtest.Fingerprint(t, r.task("restore", r.pool+"-vm").Restored.Name))
}
