package vm

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/zfs"
)

func diskOn(target, dataset, path string) events.Disk {
	return events.Disk{Target: target, Images: []events.Image{{Dataset: dataset, Path: path, Format: "raw"}}}
}

func TestArrange(t *testing.T) {
	always := func(string) bool { return true }
	assert.Equal(t, map[string]string{"t/web": "", "t/web/web": "web"}, arrange([]string{"t/web/web", "t/web"}, always))
	assert.Equal(t, map[string]string{"t/a/d": "d", "t/b/d": "d-2"}, arrange([]string{"t/a/d", "t/b/d"}, always))
	assert.Equal(t, map[string]string{"t/vms/d": "d"}, arrange([]string{"t/vms/d"}, func(string) bool { return false }))

	rapid.Check(t, func(t *rapid.T) {
		datasets := rapid.SliceOfNDistinct(rapid.StringMatching(`t(/(a|b|a-2)){0,3}`), 1, 8, rapid.ID).Draw(t, "datasets")
		names := arrange(datasets, always)
		require.Len(t, slices.Compact(slices.Sorted(maps.Values(names))), len(datasets))
		for _, a := range datasets {
			for _, b := range datasets {
				require.Equal(t, zfs.Within(a, b), names[b] == "" || zfs.Within(names[a], names[b]), "%s in %s", a, b)
			}
		}
	})
}

func soundPlan() events.Plan {
	return events.Plan{
		Chains: make([][]events.Link, 3),
		Manifest: events.Manifest{Snapshot: events.Snapshot{
			Streams: []events.Stream{
				{Dataset: "t/web", Role: events.RoleParent}, {Dataset: "t/web/web", Role: events.RoleZvol}, {Role: events.RoleDefinition},
			},
			VM: &events.VM{
				Disks: []events.Disk{diskOn("vda", "t/web/web", ""), diskOn("vdb", "t/web", "images/b.img")},
				Files: map[string]events.DatasetPath{"nvram": {Dataset: "t/web", Path: "web_VARS.fd"}},
			},
		}},
	}
}

func TestAManifestCannotNameAnythingOutsideItsPoint(t *testing.T) {
	_, err := readContents(soundPlan())
	require.NoError(t, err)

	image := func(m *events.Manifest, disk int) *events.Image { return &m.VM.Disks[disk].Images[0] }
	for name, spoil := range map[string]func(*events.Manifest){
		"no VM":            func(m *events.Manifest) { m.VM = nil },
		"no disks":         func(m *events.Manifest) { m.VM.Disks = nil },
		"no images":        func(m *events.Manifest) { m.VM.Disks[0].Images = nil },
		"no chain":         func(m *events.Manifest) { m.Streams = append(m.Streams, events.Stream{Dataset: "t/x"}) },
		"dataset twice":    func(m *events.Manifest) { m.Streams[2] = m.Streams[1] },
		"dataset climbs":   func(m *events.Manifest) { m.Streams[2] = events.Stream{Dataset: "t/web/../x"} },
		"foreign dataset":  func(m *events.Manifest) { image(m, 0).Dataset = "t/other" },
		"file in a zvol":   func(m *events.Manifest) { image(m, 0).Path = "x" },
		"file without one": func(m *events.Manifest) { image(m, 1).Path = "" },
		"path climbs":      func(m *events.Manifest) { image(m, 1).Path = "../web/b.img" },
		"absolute path":    func(m *events.Manifest) { image(m, 1).Path = "/etc/shadow" },
		"line break":       func(m *events.Manifest) { image(m, 1).Path = "a\nb" },
		"format":           func(m *events.Manifest) { image(m, 1).Format = "vmdk" },
		"NVRAM climbs": func(m *events.Manifest) {
			m.VM.Files["nvram"] = events.DatasetPath{Dataset: "t/web", Path: "a/../../b"}
		},
	} {
		plan := soundPlan()
		spoil(&plan.Manifest)
		_, err := readContents(plan)
		assert.Equal(t, events.CodeDamaged, events.CodeOf(err), name)
	}
}

func TestOnlyFindsADiskByTargetOrZvol(t *testing.T) {
	point, err := readContents(soundPlan())
	require.NoError(t, err)
	for _, name := range []string{"vda", "web", "t/web/web"} {
		one, err := point.only(name)
		require.NoError(t, err)
		assert.Equal(t, map[string]int{"t/web/web": 1}, one.streams)
	}
	_, err = point.only("vdz")
	assert.ErrorContains(t, err, "it has vda, vdb")
}
