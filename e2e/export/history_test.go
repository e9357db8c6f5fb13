//go:build lab

package export

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/e2e/labtest"
	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	assembly "github.com/synvault/synvault/internal/export"
	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/sendstream"
)

const seed, snapshots = 1, 3

var (
	compressions = []string{"off", "lz4", "zstd", "gzip", "lzjb", "zle"}
	blockSizes   = []string{"4K", "8K", "16K", "32K", "64K", "128K"}
)

// Processes are slow to start under emulation, so these streams come from one
// zfs send, and only those of the next test from backups.
func TestEveryCompressionAtEveryBlockSize(t *testing.T) {
	root := labtest.Pool(t, "-o", "ashift=9")
	var zvols []*zvol
	for _, compression := range compressions {
		for _, block := range blockSizes {
			zvols = append(zvols, newZvol(t, root, compression, block, seed<<16+uint64(len(zvols))))
		}
	}
	want := live(t, zvols, func(snapshot int) { labtest.Run(t, "zfs", "snapshot", "-r", fmt.Sprint(root, "@", snapshot)) })

	path := filepath.Join(t.TempDir(), "sent")
	labtest.Sh(t, `zfs send -RLc "$1" >"$2"`, fmt.Sprint(root, "@", snapshots-1), path)
	sent, err := os.ReadFile(path)
	require.NoError(t, err)
	chains := unpack(t, sent)
	for _, z := range zvols {
		require.Len(t, chains[z.name], snapshots)
		for i := range snapshots {
			image := assemble(t, func(file *os.File) error {
				return assembly.Assemble(file, bytes.NewReader(bytes.Join(chains[z.name][:i+1], nil)))
			})
			assert.Equal(t, want[z.name][i], image, "%s at snapshot %d", z.name, i)
		}
	}
}

func TestEveryPointOfAJobEqualsItsZvols(t *testing.T) {
	h, pool := harness.New(t), labtest.Pool(t, "-o", "ashift=9")
	root := pool + "/vm"
	labtest.Run(t, "zfs", "create", root)
	var zvols []*zvol
	for i, compression := range compressions {
		zvols = append(zvols, newZvol(t, root, compression, blockSizes[i], seed<<32+uint64(i)))
	}
	server := h.Serve()
	defer server.Stop()
	want := live(t, zvols, func(int) { h.Run("backup", "zfs:"+root, "--to", "zfs://"+pool) })

	points := h.Points()
	require.Len(t, points, snapshots)
	require.Equal(t, events.Incremental, points[snapshots-1].BackupType)
	for _, z := range zvols {
		for i, point := range points {
			image := assemble(t, func(file *os.File) error {
				_, err := api.DownloadDiskStreams.Call(t.Context(), server.Client, app.Selection{Point: string(point.ID), Disk: z.name},
					func(_ events.TaskID, streams io.Reader) error { return assembly.Assemble(file, streams) })
				return err
			})
			assert.Equal(t, want[z.name][i], image, "%s at point %d", z.name, i)
		}
	}
	assert.Equal(t, want[root+"/lz4-8K"][snapshots-1], harness.Digest(t, export(h, pool+"-vm", "--disk", "lz4-8K")))
	assert.Empty(t, h.Try("verify").Stderr)
}

// live gives each zvol a random history, and returns its SHA-256 at each snapshot.
func live(t *testing.T, zvols []*zvol, snapshot func(int)) map[string][]string {
	sums := map[string][]string{}
	for i := range snapshots {
		if i > 0 {
			// What a zvol loses by shrinking must not come back when it grows.
			resize(t, zvols, 3*largestBlock)
			resize(t, zvols, int64(6+i)*largestBlock)
		}
		for _, z := range zvols {
			z.change(10 - 3*i)
			sums[z.name] = append(sums[z.name], sum(z.read()))
		}
		snapshot(i)
		t.Log("took snapshot", i)
	}
	return sums
}

// unpack cuts what zfs send -R wrote into each dataset's streams. They follow a
// BEGIN record, its payload and an END record, and come before another END.
func unpack(t *testing.T, sent []byte) map[string][][]byte {
	chains := map[string][][]byte{}
	sent = sent[2*sendstream.RecordBytes+binary.NativeEndian.Uint32(sent[4:]):]
	for len(sent) > sendstream.RecordBytes {
		rest := bytes.NewReader(sent)
		r, err := sendstream.NewReader(rest)
		for err == nil {
			_, err = r.Next()
		}
		require.ErrorIs(t, err, io.EOF)
		dataset, _, _ := strings.Cut(r.Header.Snapshot, "@")
		length := len(sent) - rest.Len()
		chains[dataset], sent = append(chains[dataset], sent[:length]), sent[length:]
	}
	return chains
}

// assemble returns the SHA-256 of what write puts in a new file.
func assemble(t *testing.T, write func(*os.File) error) string {
	file, err := os.CreateTemp("/dev/shm", "image-")
	require.NoError(t, err)
	defer file.Close()
	defer os.Remove(file.Name()) //nolint:errcheck // the guest is thrown away
	require.NoError(t, write(file))
	return harness.Digest(t, file.Name())
}
