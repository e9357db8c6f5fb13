//go:build lab

package export

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/e2e/labtest"
	"github.com/synvault/synvault/internal/export/sample"
)

func TestWithNoRoomOnTheServerOntoAFilesystemThatPunchesNoHoles(t *testing.T) {
	labtest.Require(t)
	h, ramfs := harness.New(t, "[staging]\nlocation = \""+t.TempDir()+"\""), t.TempDir()
	// The state gets less than synvault keeps free, and enough for its log.
	labtest.Sh(t, `mkdir $1; mount -t tmpfs -o size=250m,mode=700 tmpfs $1; mount -t ramfs ramfs $2`, h.State(), ramfs)
	t.Cleanup(func() { labtest.Run(t, "umount", h.State(), ramfs) })
	want, err := sample.Write(t.Context(), h.Path("repository"))
	require.NoError(t, err)
	defer h.Serve().Stop()
	h.Run("repo", "add", "found", h.Path("repository"), "--existing")

	assert.Contains(t, h.Fail("export", sample.Job, "--output", "-"), "needs no room on the server")
	image := filepath.Join(ramfs, "disk.raw")
	h.Run("export", sample.Job, "--output", image)
	assert.Equal(t, want, harness.Digest(t, image))
}
