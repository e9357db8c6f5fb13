//go:build lab

package vms

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/source"
	"github.com/synvault/synvault/internal/source/dataset"
	"github.com/synvault/synvault/internal/source/vm"
	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/zfs"
)

// rig stands in for the run driver, with memory for a repository.
type rig struct {
	config config.Config
	state  string
}

func newRig(t *testing.T) *rig {
	t.Helper()
	r := &rig{config: config.Default(), state: t.TempDir()}
	r.config.Libvirt.FreezeLimit.Duration = harness.Patience
	return r
}

func (r *rig) host() *vm.Host { return vm.New(zfs.New(), dataset.New(zfs.New()), r.config, r.state) }

type point struct {
	events.Snapshot
	warnings []string
	content  map[string][]byte // by label
}

func jobOf(m machine) events.Job {
	return events.Job{
		ID: "job", Name: "nightly", Anchor: events.AnchorHold, Quiesce: events.QuiesceTry,
		Source: events.Source{Kind: events.SourceVM, Name: m.Name, UUID: m.UUID},
	}
}

func (r *rig) capture(ctx context.Context, job events.Job) (source.Capture, error) {
	return r.host().Capture(ctx, events.RunRequested{ID: events.NewTaskID(), Installation: "lab", Job: job})
}

func (r *rig) backup(t *testing.T, job events.Job) point {
	t.Helper()
	capture, err := r.capture(t.Context(), job)
	require.NoError(t, err)
	p := point{Snapshot: capture.Snapshot, warnings: capture.Warnings, content: make(map[string][]byte)}
	for i, stream := range p.Streams {
		reader, err := capture.Open(t.Context(), i)
		require.NoError(t, err)
		require.NotContains(t, p.content, stream.Label)
		p.content[stream.Label], err = io.ReadAll(reader)
		require.NoError(t, err)
		require.NoError(t, reader.Close())
	}
	return p
}

func (p point) datasets() []string {
	var names []string
	for _, stream := range p.Streams {
		if stream.Dataset != "" {
			names = append(names, stream.Dataset)
		}
	}
	return names
}

func (p point) manifest(t *testing.T) string {
	t.Helper()
	manifest, err := json.Marshal(p.Snapshot)
	require.NoError(t, err)
	return string(manifest)
}

func (p point) restoreTo(to events.Destination) source.Restore {
	restore := source.Restore{
		ID: events.NewTaskID(), Destination: to,
		Plan: events.Plan{Manifest: events.Manifest{Snapshot: p.Snapshot}},
		Read: func(_ context.Context, link events.Link, consume func(io.Reader) error) error {
			return consume(bytes.NewReader(p.content[link.Stream.Label]))
		},
	}
	for _, stream := range p.Streams {
		restore.Plan.Chains = append(restore.Plan.Chains, []events.Link{{Stream: stream}})
	}
	return restore
}

// attempt restores and then discards, as the driver does.
func (r *rig) attempt(ctx context.Context, t *testing.T, restore source.Restore) (events.Result, error) {
	t.Helper()
	result, err := r.host().Restore(ctx, restore)
	if result.Restored != nil {
		t.Cleanup(func() { forget(result.Restored.Name) })
	}
	left, discardErr := r.host().Discard(t.Context(), restore.RestoreRequested)
	assert.NoError(t, discardErr)
	assert.Empty(t, left)
	return result, err
}

func (r *rig) restore(t *testing.T, p point, to events.Destination) events.Result {
	t.Helper()
	result, err := r.attempt(t.Context(), t, p.restoreTo(to))
	require.NoError(t, err)
	return result
}

// zfsShim returns a PATH on which a line of shell runs before each zfs command
// that matches a pattern, such as "snapshot*". The line may exit.
func zfsShim(t *testing.T, pattern, line string) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "shim") // never removed: the real guest's test may be running it
	require.NoError(t, err)
	writeFile(t, filepath.Join(dir, "zfs"), "#!/bin/sh\ncase \"$*\" in "+pattern+") "+line+";; esac\nexec /sbin/zfs \"$@\"\n")
	return dir + ":" + os.Getenv("PATH")
}

// beforeZFS applies a [zfsShim] to one pool for the length of the test.
func beforeZFS(t *testing.T, pool, verb, line string) {
	t.Helper()
	path := os.Getenv("PATH")
	require.NoError(t, os.Setenv("PATH", zfsShim(t, verb+"*"+pool+"/*", line)))
	t.Cleanup(func() { assert.NoError(t, os.Setenv("PATH", path)) })
}
