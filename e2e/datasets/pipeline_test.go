//go:build lab

package datasets

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/e2e/labtest"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/pkg/events"
)

// chain is a job with a full and two incrementals, and what each should restore to.
type chain struct {
	*rig
	job, spare string
	points     []app.RestorePoint
	want       []map[string]string
}

func TestChainThroughOneServer(t *testing.T) {
	c := chain{rig: newRig(t, `zfs create $1/vm; zfs snapshot $1/vm@mine; zfs create -s -V 1M $1/vm/boot; zfs create -s -V 2M $1/vm/data`)}
	c.job, c.spare = c.pool+"-vm", labtest.Pool(t)
	c.Serve()
	for i, name := range []string{"one", "two", "three"} {
		labtest.Scribble(t, "/"+c.pool+"/vm/"+name, 0, 10_000)
		scribble(t, c.pool+"/vm/boot", 0)
		scribble(t, c.pool+"/vm/data", int64(i)<<19)
		c.want = append(c.want, labtest.Fingerprint(t, c.pool+"/vm"))
		assert.Empty(t, c.task(c.backupArgs("vm")...).Warnings)
	}
	c.points = c.Points()
	require.Len(t, c.points, 3)

	// These follow one another, and the last two change the job.
	c.step(t, "each point restores to another pool", c.eachPointRestores)
	c.step(t, "the manual's recipe restores by hand", c.recipeRestores)
	c.step(t, "a drill leaves nothing", c.drillLeavesNothing)
	c.step(t, "a run that fails or is cancelled keeps the anchor", c.failureKeepsTheAnchor)
	c.step(t, "damage is named and leaves nothing", c.damageIsNamed)
	c.step(t, "release frees the datasets", c.releaseFreesTheDatasets)
}

// step runs a subtest, to which the host's commands then report.
func (c chain) step(t *testing.T, name string, test func(*testing.T)) {
	defer func() { c.T = t }()
	t.Run(name, func(t *testing.T) {
		c.T = t
		test(t)
	})
}

func (c chain) mustHaveOneAnchor(t *testing.T) {
	want := c.held(c.points[2])
	want[c.pool+"/vm@mine"] = "0"
	require.Equal(t, want, holds(t, c.pool))
}

func (c chain) eachPointRestores(t *testing.T) {
	c.mustHaveOneAnchor(t)
	labtest.Run(t, "zfs", "create", c.spare+"/deep")
	for i, step := range []struct {
		kind  events.BackupType
		flags []string
		name  string
	}{
		{events.Full, []string{"--pool", c.spare}, "/vm-restored-1"},
		{events.Incremental, []string{"--pool", c.spare, "--name", "named"}, "/named"},
		{events.Incremental, []string{"--parent", c.spare + "/deep"}, "/deep/vm-restored-1"},
	} {
		assert.Equal(t, step.kind, c.points[i].BackupType)
		restore := c.task(append([]string{"restore", string(c.points[i].ID)}, step.flags...)...)
		assert.Empty(t, restore.Warnings)
		require.Equal(t, c.spare+step.name, restore.Restored.Name)
		assert.Equal(t, c.want[i], labtest.Fingerprint(t, restore.Restored.Name))
	}
	assert.Empty(t, holds(t, c.spare), "no snapshot is left")
	assert.Equal(t, "01-boot.zfs", filepath.Base(harness.StreamFile(t, c.repository, c.points[0], 1)))
}

func (c chain) recipeRestores(t *testing.T) {
	recipe := regexp.MustCompile(`(?s)^JOB=.*?\nRUNS=.*?\nTARGET=.*?\n(.*)`).FindStringSubmatch(harness.Blocks(t, "docs/format.md", "sh")[0])
	require.NotNil(t, recipe)

	var runs []string
	for _, point := range c.points {
		runs = append(runs, string(point.ID))
	}
	target := c.spare + "/by-hand"
	labtest.Run(t, "env", "JOB="+c.jobFolder(), "RUNS="+strings.Join(runs, " "), "TARGET="+target, "sh", "-c", recipe[1])
	labtest.Run(t, "zfs", "mount", target)
	assert.Equal(t, c.want[2], labtest.Fingerprint(t, target))
}

func (c chain) jobFolder() string {
	return filepath.Join(c.repository, "synvirt", "v1", string(c.points[0].JobID))
}

func (c chain) drillLeavesNothing(t *testing.T) {
	before := labtest.Contents(t, c.spare)
	drill := c.task("drill", string(c.points[0].ID), "--pool", c.spare)
	assert.Equal(t, harness.Manifest(t, c.repository, c.points[0]).TotalBytes, drill.BytesTransferred)
	assert.Equal(t, before, labtest.Contents(t, c.spare))
}

func (c chain) failureKeepsTheAnchor(t *testing.T) {
	defer c.inject("")
	c.inject(`if [ $1 = send ]; then $zfs "$@" | head -c 400; exit 0; fi`)
	assert.Contains(t, c.Fail("job", "run", c.job), "without closing the stream")
	c.mustHaveOneAnchor(t)

	c.inject(`if [ $1 = send ]; then $zfs "$@" | head -c 400; echo $$ >sending; exec sleep 1000; fi`)
	run := c.Start("job", "run", c.job)
	var pid []byte
	harness.Wait(t, "the send", func() bool {
		pid, _ = os.ReadFile(c.Path("sending"))
		return len(pid) > 0
	})
	assert.Equal(t, events.Cancelled, c.task("job", "cancel", c.job).State)
	assert.NotZero(t, run.Wait().Status)
	assert.NoDirExists(t, "/proc/"+strings.TrimSpace(string(pid)))
	c.mustHaveOneAnchor(t)
	assert.Empty(t, c.Strays(c.repository, c.points))
}

func (c chain) damageIsNamed(t *testing.T) {
	before := labtest.Contents(t, c.spare)
	mustFail := func(point app.RestorePoint, file string) {
		t.Helper()
		file = strings.TrimPrefix(file, c.jobFolder()+"/")
		assert.Contains(t, c.Fail("restore", string(point.ID), "--pool", c.spare), file)
		assert.Contains(t, c.Fail("verify", string(point.ID)), file)
		assert.Equal(t, before, labtest.Contents(t, c.spare))
	}
	// From the newest down, so that no case is failed by the one before it.
	parent := filepath.Dir(filepath.Join(c.repository, c.points[1].ManifestPath))
	require.NoError(t, os.Rename(parent, c.Path("parent")))
	mustFail(c.points[2], filepath.Join(parent, "manifest.json"))
	require.NoError(t, os.Rename(c.Path("parent"), parent))

	missing := harness.StreamFile(t, c.repository, c.points[1], 2)
	require.NoError(t, os.Remove(missing))
	mustFail(c.points[1], missing)

	flipped := harness.StreamFile(t, c.repository, c.points[0], 1)
	harness.FlipByte(t, flipped)
	mustFail(c.points[0], flipped)
}

func (c chain) releaseFreesTheDatasets(t *testing.T) {
	assert.Equal(t, events.Full, c.task("job", "run", c.job).BackupType, "the damaged chain is not built upon")
	rollback := []string{"zfs", "rollback", "-r", c.pool + "/vm@mine"}
	_, err := labtest.Try(rollback...)
	require.Error(t, err)

	c.Run("job", "release", c.job)
	assert.Equal(t, map[string]string{c.pool + "/vm@mine": "0"}, holds(t, c.pool))
	labtest.Run(t, rollback...)
	assert.Equal(t, events.Full, c.task("job", "run", c.job).BackupType)
}

func TestEncryptedDatasetWithABookmarkAnchor(t *testing.T) {
	r := newRig(t, encrypted+` $1/vm; echo "`+marker+`" >/$1/vm/one`)
	r.Serve()
	r.Run("repo", "add", "local", r.repository)
	r.Run("job", "add", "secret", "zfs:"+r.pool+"/vm", "--repo", "local", "--anchor", "bookmark")
	r.Run("job", "run", "secret")
	require.NoError(t, os.WriteFile("/"+r.pool+"/vm/two", []byte(marker), 0o600))
	assert.Equal(t, events.Incremental, r.task("job", "run", "secret").BackupType)
	assert.Empty(t, labtest.Names(t, "snapshot", r.pool))
	assert.Len(t, labtest.Names(t, "bookmark", r.pool), 1)

	files := harness.Files(t, r.repository)
	require.NotEmpty(t, files)
	for _, file := range append(files, harness.Files(t, r.State())...) {
		content, _ := os.ReadFile(file) // the server's own files come and go
		assert.Zero(t, strings.Count(string(content), marker), file)
	}

	name := r.task("restore", "secret").Restored.Name
	labtest.Sh(t, `echo $2 | zfs load-key $1; zfs mount $1`, name, oldKey)
	assert.Equal(t, labtest.Fingerprint(t, r.pool+"/vm"), labtest.Fingerprint(t, name))

	r.Run("job", "delete", "secret")
	assert.Empty(t, holds(t, r.pool))
}
