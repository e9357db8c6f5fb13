package stores

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
)

// withCopy adds the repository "copy" and has the job copy to it.
func (h host) withCopy(location string, options ...string) host {
	h.T.Helper()
	h.Run(append([]string{"repo", "add", "copy", location}, options...)...)
	h.Run("job", "edit", "db", "--copy-to", "copy")
	return h
}

func TestCopyIsVerifiedAndEnoughByItself(t *testing.T) {
	t.Parallel()
	eachBackEnd(t, func(t *testing.T, location, _ string) {
		h := newHost(t, "segments_per_object = 2")
		h.Source("counted", "echo >> reads; cat data")
		h.Run("repo", "add", "main", t.TempDir(), "--compress")
		h.Run("repo", "add", "copy", location, "--key-out", "key")
		h.Run("job", "add", "db", "cmd:counted", "--repo", "main", "--copy-to", "copy")
		assert.Empty(t, h.backUp(2*harness.Segment+1).Warnings)

		point := h.Points()[0]
		require.Len(t, point.Copies, 1)
		assert.NotNil(t, point.Copies[0].VerifiedAt)
		assert.Equal(t, []bool{false, true}, []bool{point.Encrypted, point.Copies[0].Encrypted})
		assert.Equal(t, "\n", contents(t, h.Path("reads"))[h.Path("reads")], "the source is read once")

		h.BurnDown()
		h.Run("repo", "add", "copy", location, "--existing")
		h.requireRestores("--identity", "key")
	})
}

func TestCopyCatchesUpWhenItsDiskReturns(t *testing.T) {
	t.Parallel()
	h := newHost(t, "[scheduler]\nboot_grace_secs = 0")
	usb, drawer := h.Path("usb"), h.Path("drawer")
	h.withJob(t.TempDir()).withCopy(usb)
	copied := func() int { return len(h.Points("--repo", "copy")) }
	backUpUnplugged := func() {
		require.NoError(t, os.Rename(usb, drawer))
		assert.Contains(t, strings.Join(h.backUp(100).Warnings, ""), "repository copy is unavailable")
		assert.NoDirExists(t, usb)
		require.NoError(t, os.Rename(drawer, usb))
	}

	backUpUnplugged()
	h.backUp(100)
	assert.Equal(t, 2, copied(), "by the next run")

	backUpUnplugged()
	h.Run("repo", "sync", "copy")
	assert.Equal(t, 3, copied(), "by hand")

	backUpUnplugged()
	h.Serve()
	h.Run("repo", "scan", "copy")
	harness.Wait(t, "the scheduler's copy", func() bool { return copied() == 4 })
	h.requireRestores("--repo", "copy")
}

func TestRestoreFallsBackOnTheCopy(t *testing.T) {
	t.Parallel()
	for name, ruin := range map[string]func(h host, folder string){
		"unplugged": func(h host, folder string) { require.NoError(h.T, os.RemoveAll(folder)) },
		"damaged":   func(h host, folder string) { harness.FlipByte(h.T, harness.StreamFile(h.T, folder, h.Points()[0], 0)) },
	} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			h := newHost(t).withJob(folder).withCopy(t.TempDir())
			h.backUp(1000)
			ruin(h, folder)
			h.requireRestores()
			assert.NotContains(t, h.statuses(), "stored")
		})
	}
}

func TestEitherCopyRepairsTheOther(t *testing.T) {
	t.Parallel()
	first, second := t.TempDir(), t.TempDir()
	h := newHost(t).withJob(first, "--key-out", "key").withCopy(second)
	h.backUp(1000)
	h.backUp(1000)
	points, before := h.Points(), []map[string]string{contents(t, first), contents(t, second)}

	harness.FlipByte(t, harness.StreamFile(t, first, points[0], 0))
	require.NoError(t, os.RemoveAll(filepath.Dir(filepath.Join(second, points[1].ManifestPath))))
	h.Fail("verify")
	h.Run("repo", "sync", "main")
	h.Run("verify")
	after := []map[string]string{contents(t, first), contents(t, second)}
	assert.Equal(t, before, after)
}

func TestDamageIsNotCopied(t *testing.T) {
	t.Parallel()
	for _, options := range [][]string{nil, {"--compress"}} {
		first, second := t.TempDir(), t.TempDir()
		h := newHost(t).withJob(first, options...)
		h.backUp(1000)
		harness.FlipByte(t, harness.StreamFile(t, first, h.Points()[0], 0))
		h.withCopy(second)
		assert.Contains(t, h.Fail("repo", "sync", "copy"), "damaged")
		assert.Equal(t, []string{"damaged"}, h.statuses())

		h.backUp(1000)
		copies := h.Points("--repo", "copy")
		require.Len(t, copies, 1)
		assert.Empty(t, h.Strays(second, copies))
	}
}
