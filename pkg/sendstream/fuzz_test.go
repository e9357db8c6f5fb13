package sendstream_test

import (
	"bytes"
	"errors"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/export/streamtest"
	"github.com/synvault/synvault/pkg/sendstream"
)

// extractSafely fails if Extract takes much memory or gives an error of no known kind.
func extractSafely(t *testing.T, chain []byte) (*memoryDisk, error) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	disk, _, err := extract(chain)
	runtime.ReadMemStats(&after)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(192<<20))

	known := []error{
		nil, errFull, sendstream.ErrDamaged, sendstream.ErrUnsupported, sendstream.ErrEncrypted, sendstream.ErrNotVolume, sendstream.ErrWrongBase,
	}
	require.True(t, slices.ContainsFunc(known, func(kind error) bool { return errors.Is(err, kind) }), err)
	return disk, err
}

// FuzzDamage alters recorded chains. What still extracts must be a recorded image.
func FuzzDamage(f *testing.F) {
	images := map[string]bool{}
	for _, chain := range recorded(f) {
		f.Add(slices.Concat(chain[0].Stream, chain[1].Stream))
		for _, snapshot := range chain {
			images[snapshot.SHA256] = true
		}
	}
	f.Add(load(f, "encrypted"))
	f.Fuzz(func(t *testing.T, chain []byte) {
		if disk, err := extractSafely(t, chain); err == nil {
			require.True(t, images[disk.sum()], "a wrong image")
		}
	})
}

// FuzzRecord gives any record the right sums, so as to reach what lies behind them.
func FuzzRecord(f *testing.F) {
	for _, chain := range recorded(f) {
		eachRecord(f, chain[0].Stream, func(_ sendstream.Record, fields, payload []byte) {
			if len(payload) <= 1024 {
				f.Add(fields[:104], payload)
			}
		})
	}
	f.Fuzz(func(t *testing.T, start, payload []byte) {
		var fields streamtest.Fields
		copy(fields[:], start)
		stream := streamtest.Build(streamtest.Options{GUID: 1}, func(w *streamtest.Writer) {
			w.Resize(512)
			w.Record(fields, payload)
		})
		if _, err := extractSafely(t, stream); err == nil {
			_, err = sendstream.Check(bytes.NewReader(stream))
			require.NoError(t, err, "it extracts, so it is whole")
		}
	})
}

// FuzzDecompress requires a block that is accepted to owe nothing to what its
// buffer held before, and nothing beyond the block to be touched.
func FuzzDecompress(f *testing.F) {
	for _, chain := range recorded(f) {
		eachRecord(f, chain[0].Stream, func(record sendstream.Record, _, payload []byte) {
			if record.Compression != 0 && record.Length < 1<<16 {
				f.Add(uint8(record.Compression), uint16(record.Length), payload)
			}
		})
	}
	f.Fuzz(func(t *testing.T, number uint8, length uint16, payload []byte) {
		compression, size := sendstream.Compression(number%17), int(length)
		clean, dirty := make([]byte, size), bytes.Repeat([]byte{0xff}, size+64)
		first := compression.Decompress(clean, slices.Clone(payload))
		second := compression.Decompress(dirty[:size], slices.Clone(payload))
		require.Equal(t, first == nil, second == nil)
		require.Equal(t, bytes.Repeat([]byte{0xff}, 64), dirty[size:])
		require.True(t, first != nil || bytes.Equal(clean, dirty[:size]))
	})
}
