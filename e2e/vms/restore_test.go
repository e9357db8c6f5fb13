//go:build lab

package vms

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/digitalocean/go-libvirt"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/e2e/labtest"
	"github.com/synvault/synvault/internal/source"
	"github.com/synvault/synvault/pkg/events"
)

// traces lists all that a restore could leave behind.
func traces(t *testing.T, pool string) []string {
	t.Helper()
	datasets := labtest.Contents(t, pool)
	files, err := filepath.Glob(nvramDir + "*")
	require.NoError(t, err)
	tpms, err := filepath.Glob(tpmDir + "*")
	require.NoError(t, err)
	vms := slices.DeleteFunc(domains(t), func(name string) bool { return !strings.HasPrefix(name, "web") })
	return slices.Concat(datasets, vms, files, tpms)
}

// afterReading calls then once the stream with the label has been consumed.
func afterReading(restore *source.Restore, label string, then func() error) {
	read := restore.Read
	restore.Read = func(ctx context.Context, link events.Link, consume func(io.Reader) error) error {
		if err := read(ctx, link, consume); err != nil || link.Stream.Label != label {
			return err
		}
		return then()
	}
}

func TestRestore(t *testing.T) {
	besideTheGuest(t)
	r, pool := newRig(t), labtest.Pool(t)
	labtest.Run(t, "zfs", "create", pool+"/web")
	image := "/" + pool + "/web/data.img"
	labtest.Scribble(t, image, 0, 64<<10)
	l := layout{disks: []string{zvol(t, pool+"/web/web"), image}}
	l.Devices = blockDisk("vda", l.disks[0]) + fileDisk("vdb", "raw", image)
	l = l.withFirmware(t, "web", nvramDir+"web_VARS.fd", "")
	p := r.backup(t, jobOf(define(t, l.machine)))
	lastDisk := p.Streams[1].Label
	before := traces(t, pool)

	edited := func(old, replacement string) source.Restore {
		changed := p
		changed.content = maps.Clone(p.content)
		require.Contains(t, string(p.content["domain.xml"]), old)
		changed.content["domain.xml"] = bytes.Replace(p.content["domain.xml"], []byte(old), []byte(replacement), 1)
		return changed.restoreTo(events.Destination{})
	}
	type attempt struct {
		rig     rig
		restore source.Restore
		cancel  func()
	}
	for _, step := range []struct {
		name, says string
		spoil      func(*testing.T, *attempt)
	}{
		{"name of a VM", "already a VM called web", func(_ *testing.T, a *attempt) { a.restore.Destination.Name = "web" }},
		{"no libvirt", "cannot reach libvirt", func(t *testing.T, a *attempt) { a.rig.config.Libvirt.Socket = filepath.Join(t.TempDir(), "none") }},
		{"definition", "sound VM", func(_ *testing.T, a *attempt) { a.restore = edited("</domain>", "") }},
		{"platform", "cannot run the VM", func(_ *testing.T, a *attempt) { a.restore = edited(`arch="x86_64"`, `arch="s390x"`) }},
		{"receive", "checksum", func(_ *testing.T, a *attempt) {
			afterReading(&a.restore, lastDisk, func() error { return errors.New("wrong checksum") })
		}},
		{"cancel", "context canceled", func(_ *testing.T, a *attempt) {
			afterReading(&a.restore, lastDisk, func() error { a.cancel(); return nil })
		}},
		{"rename", "injected", func(t *testing.T, _ *attempt) { beforeZFS(t, pool, "rename", "echo injected >&2; exit 1") }},
		{"mount", "could not be mounted", func(t *testing.T, _ *attempt) { beforeZFS(t, pool, "mount", "exit 1") }},
		{"firmware", "firmware state", func(_ *testing.T, a *attempt) { a.rig.config.Libvirt.TPMDir = "/dev/null/tpm" }},
		{"define", "define VM web-restored-1", func(_ *testing.T, a *attempt) { a.restore = edited(`bus="virtio"`, `bus="none"`) }},
	} {
		t.Run("leaves nothing after a failure at "+step.name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			a := attempt{rig: *r, restore: p.restoreTo(events.Destination{}), cancel: cancel}
			step.spoil(t, &a)
			_, err := a.rig.attempt(ctx, t, a.restore)
			assert.ErrorContains(t, err, step.says)
			assert.Equal(t, before, traces(t, pool))
		})
	}

	t.Run("firmware state goes after a crash that came before the VM was defined", func(t *testing.T) {
		restore := p.restoreTo(events.Destination{Name: "web-crashed"})
		_, err := r.attempt(t.Context(), t, restore)
		require.NoError(t, err)
		twin := dump(t, "web-crashed")
		require.NoError(t, hypervisor.DomainUndefineFlags(lookup(t, twin.Name), libvirt.DomainUndefineKeepNvram|libvirt.DomainUndefineKeepTpm))
		labtest.Retry(t, "the twin's datasets to go", "zfs", "destroy", "-r", pool+"/web-crashed")
		require.Len(t, traces(t, pool), len(before)+2)

		_, err = r.host().Discard(t.Context(), restore.RestoreRequested)
		require.NoError(t, err)
		assert.Equal(t, before, traces(t, pool))
	})

	t.Run("a drill reads every stream and leaves nothing", func(t *testing.T) {
		drill, read := p.restoreTo(events.Destination{}), 0
		drill.Drill = true
		for _, stream := range p.Streams {
			afterReading(&drill, stream.Label, func() error { read++; return nil })
		}
		result, err := r.attempt(t.Context(), t, drill)
		require.NoError(t, err)
		assert.Nil(t, result.Restored)
		assert.Equal(t, 4, read)
		assert.Equal(t, before, traces(t, pool))
	})

	t.Run("one disk comes back alone", func(t *testing.T) {
		result := r.restore(t, p, events.Destination{Disk: "vda"})
		require.Equal(t, []string{pool + "/web-vda-restored-1"}, result.Restored.Datasets)
		assert.Equal(t, harness.Digest(t, l.disks[0]), harness.Digest(t, "/dev/zvol/"+result.Restored.Name))

		result = r.restore(t, p, events.Destination{Disk: "vdb", Name: "files"})
		assert.Contains(t, result.Warnings, "disk vdb is an image file, now at /"+pool+"/files/data.img")
		assert.Equal(t, harness.Digest(t, image), harness.Digest(t, "/"+pool+"/files/data.img"))
		assert.NotContains(t, domains(t), "files")
	})

	t.Run("a machine type that the host lacks gives way to its own", func(t *testing.T) {
		result, err := r.attempt(t.Context(), t, edited(dump(t, "web").OS.Type.Machine, "pc-i440fx-99.0"))
		require.NoError(t, err)
		assert.Contains(t, result.Warnings, "this host has no machine type pc-i440fx-99.0, so the VM uses pc")
	})
}
