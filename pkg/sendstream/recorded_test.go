package sendstream_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/export/sample"
	"github.com/synvault/synvault/pkg/sendstream"
)

// recorded returns the chains that e2e/export/record made on OpenZFS.
func recorded(t testing.TB) map[string][]sample.Recording {
	chains, err := sample.Chains(os.DirFS("testdata"))
	require.NoError(t, err)
	require.NotEmpty(t, chains)
	return chains
}

func load(t testing.TB, name string) []byte {
	stream, err := os.ReadFile("testdata/" + name + ".zfs")
	require.NoError(t, err)
	return stream
}

func eachRecord(t testing.TB, stream []byte, visit func(record sendstream.Record, fields, payload []byte)) {
	source := bytes.NewReader(stream)
	r, err := sendstream.NewReader(source)
	require.NoError(t, err)
	for {
		at := len(stream) - source.Len()
		record, err := r.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		require.NoError(t, err)
		payload, err := r.AppendPayload(nil)
		require.NoError(t, err)
		visit(record, stream[at:][:sendstream.RecordBytes], payload)
	}
}

func TestEveryRecordedSnapshotExtractsToItsZvol(t *testing.T) {
	for name, chain := range recorded(t) {
		t.Run(name, func(t *testing.T) {
			var streams [][]byte
			var base sendstream.GUID
			for _, snapshot := range chain {
				header, err := sendstream.Check(iotest.DataErrReader(iotest.HalfReader(bytes.NewReader(snapshot.Stream))))
				require.NoError(t, err)
				assert.Equal(t, base, header.FromGUID)
				base, streams = header.GUID, append(streams, snapshot.Stream)

				disk, image, err := extract(streams...)
				require.NoError(t, err)
				assert.Equal(t, sendstream.Image{GUID: header.GUID, Size: snapshot.Size}, image)
				assert.Equal(t, snapshot.SHA256, disk.sum(), header.Snapshot)
			}
		})
	}
}

func TestRecordingsHaveEveryCompressionAndKindOfRecord(t *testing.T) {
	streams := [][]byte{load(t, "encrypted"), load(t, "filesystem")}
	for _, chain := range recorded(t) {
		streams = append(streams, chain[0].Stream)
	}
	var kinds []sendstream.Kind
	var compressions []sendstream.Compression
	for _, stream := range streams {
		eachRecord(t, stream, func(record sendstream.Record, _, _ []byte) {
			kinds, compressions = append(kinds, record.Kind), append(compressions, record.Compression)
		})
	}
	assert.Subset(t, kinds, []sendstream.Kind{
		sendstream.Object, sendstream.FreeObjects, sendstream.Write, sendstream.Free, sendstream.Spill, sendstream.WriteEmbedded, sendstream.ObjectRange,
	})
	assert.Subset(t, compressions, []sendstream.Compression{sendstream.LZJB, sendstream.Gzip1 + 5, sendstream.ZLE, sendstream.LZ4, sendstream.Zstd})
}

func TestStreamsWithNoImageAreCheckedAndRefused(t *testing.T) {
	for name, refusal := range map[string]error{"encrypted": sendstream.ErrEncrypted, "filesystem": sendstream.ErrNotVolume} {
		header, err := sendstream.Check(bytes.NewReader(load(t, name)))
		require.NoError(t, err)
		assert.Equal(t, "tank/"+name+"@0", header.Snapshot)

		disk, _, err := extract(load(t, name))
		assert.ErrorIs(t, err, refusal)
		assert.Zero(t, disk.written)
	}
}

func TestStreamsOutOfOrderAreRefused(t *testing.T) {
	full, first, second := load(t, "lz4-16K-0"), load(t, "lz4-16K-1"), load(t, "lz4-16K-2")
	for name, chain := range map[string][][]byte{
		"no full": {first}, "a gap": {full, second}, "twice": {full, first, first}, "two fulls": {full, full},
		"another zvol's": {full, load(t, "zstd-8K-1")},
	} {
		_, _, err := extract(chain...)
		assert.ErrorIs(t, err, sendstream.ErrWrongBase, name)
	}
}

func TestEveryFlippedByteAndEveryCutIsCaught(t *testing.T) {
	stream := load(t, "zstd-8K-0")
	for at := range stream {
		_, err := sendstream.Check(bytes.NewReader(stream[:at]))
		require.ErrorIs(t, err, sendstream.ErrDamaged, "cut at %d", at)

		flipped := slices.Clone(stream)
		flipped[at] ^= 1 << (at % 8)
		_, checked := sendstream.Check(bytes.NewReader(flipped))
		_, extracted := sendstream.Extract(noDisk{}, bytes.NewReader(flipped))
		want := sendstream.ErrDamaged
		if isFeatureFlag := at >= 16 && at < 24; isFeatureFlag && errors.Is(checked, sendstream.ErrUnsupported) {
			want = sendstream.ErrUnsupported
		}
		require.ErrorIs(t, checked, want, "byte %d", at)
		require.ErrorIs(t, extracted, want, "byte %d", at)
	}
	_, err := sendstream.Check(bytes.NewReader(append(stream, 0)))
	assert.ErrorIs(t, err, sendstream.ErrDamaged)
}

func TestAFailingSourceIsNotDamage(t *testing.T) {
	stream := load(t, "lz4-16K-0")
	for _, at := range []int{0, 100, 2000, len(stream)} {
		broken := func() io.Reader {
			return io.MultiReader(bytes.NewReader(stream[:at]), iotest.ErrReader(io.ErrUnexpectedEOF))
		}
		_, err := sendstream.Check(broken())
		assert.Equal(t, io.ErrUnexpectedEOF, err, at)
		_, err = sendstream.Extract(noDisk{}, broken())
		assert.Equal(t, io.ErrUnexpectedEOF, err, at)
	}
}
