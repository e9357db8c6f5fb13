package vm

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/zfs"
)

func TestDatasetsOfTakesAParentOnlyIfItIsTheVMsOwn(t *testing.T) {
	for name, c := range map[string]struct {
		disk events.Disk
		want []string
	}{
		"under the pool":     {diskOn("vda", "t/web/web", ""), []string{"t/web", "t/web/web"}},
		"under vms":          {diskOn("vda", "t/vms/Web/root", ""), []string{"t/vms/Web", "t/vms/Web/root"}},
		"renamed VM":         {diskOn("vda", "t/old/old-disk2", ""), []string{"t/old", "t/old/old-disk2"}},
		"side by side":       {diskOn("vda", "t/vms/web-disk0", ""), []string{"t/vms/web-disk0"}},
		"pool of its name":   {diskOn("vda", "web/web", ""), []string{"web/web"}},
		"image in a dataset": {diskOn("vda", "t/web/web", "a.img"), []string{"t/web/web"}},
	} {
		assert.Equal(t, c.want, datasetsOf(events.VM{Slug: "web", Disks: []events.Disk{c.disk}}), name)
	}
}

func TestAnyVMNameGivesADatasetName(t *testing.T) {
	assert.Equal(t, "Win-11-Jo", datasetName("Win 11 (Jo)"))
	rapid.Check(t, func(t *rapid.T) {
		name := datasetName(rapid.StringN(0, 40, -1).Draw(t, "name"))
		require.NoError(t, zfs.CheckName("t/"+name))
		require.NotContains(t, name, "/")
	})
}
