package sendstream_test

import (
	"bytes"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/synvault/synvault/internal/export/streamtest"
	"github.com/synvault/synvault/pkg/sendstream"
)

// The recordings each fit one batch. These histories span many, and overlap.
func TestChangesApplyInOrderInEitherByteOrder(t *testing.T) {
	const unit, units = 64 << 10, 32
	rapid.Check(t, func(t *rapid.T) {
		want, size := make([]byte, 2*units*unit), 0
		var chain [][]byte
		for snapshot := range uint64(rapid.IntRange(1, 3).Draw(t, "snapshots")) {
			options := streamtest.Options{GUID: snapshot + 1, FromGUID: snapshot, BigEndian: rapid.Bool().Draw(t, "big-endian")}
			chain = append(chain, streamtest.Build(options, func(w *streamtest.Writer) {
				for range rapid.IntRange(0, 12).Draw(t, "changes") {
					offset, length := unit*rapid.IntRange(0, units).Draw(t, "offset"), unit*rapid.IntRange(1, 8).Draw(t, "length")
					switch fill := rapid.IntRange(-2, 5).Draw(t, "fill"); fill {
					case -2:
						clear(want[offset:])
						w.Free(int64(offset), -1)
					case -1:
						clear(want[offset:][:length])
						w.Free(int64(offset), int64(length))
					default:
						block := bytes.Repeat([]byte{0, byte(fill)}, length/2)
						copy(want[offset:], block)
						w.Write(int64(offset), block)
					}
				}
				if size == 0 || rapid.Bool().Draw(t, "resize") {
					size = unit * rapid.IntRange(1, 2*units).Draw(t, "size")
					w.Resize(int64(size))
				}
			}))
		}
		disk, _, err := extract(chain...)
		require.NoError(t, err)
		require.True(t, bytes.Equal(want[:size], disk.data))
	})
}

func build(fill func(w *streamtest.Writer)) []byte {
	return streamtest.Build(streamtest.Options{GUID: 1}, func(w *streamtest.Writer) {
		fill(w)
		w.Resize(diskBytes)
	})
}

func TestBlocksOfZerosAreNotWritten(t *testing.T) {
	disk, _, err := extract(build(func(w *streamtest.Writer) {
		w.Write(0, make([]byte, 4096))
		w.Write(4096, append(make([]byte, 4095), 1))
		w.Write(8192, make([]byte, 4096))
	}))
	require.NoError(t, err)
	assert.Equal(t, 4096, disk.written)
}

func TestTheLargestBlock(t *testing.T) {
	block := bytes.Repeat([]byte("16M!"), sendstream.MaxBlockBytes/4)
	disk, _, err := extract(build(func(w *streamtest.Writer) { w.Write(0, block) }))
	require.NoError(t, err)
	assert.True(t, bytes.HasPrefix(disk.data, block))
}

func TestAFailingDiskEndsTheExtraction(t *testing.T) {
	_, _, err := extract(build(func(w *streamtest.Writer) {
		for i := range int64(12) {
			w.Write(diskBytes-(2-i)<<20, bytes.Repeat([]byte{1}, 1<<20))
		}
	}))
	assert.Equal(t, errFull, err)
}

func TestWellSummedStreamsThatMakeNoImage(t *testing.T) {
	record := func(kind uint32, numbers map[int]uint64, payload []byte) []byte {
		return build(func(w *streamtest.Writer) { w.Record(w.Fields(kind, numbers), payload) })
	}
	compressed := func(compression sendstream.Compression, payload string) []byte {
		return build(func(w *streamtest.Writer) { w.WriteCompressed(0, 512, uint8(compression), []byte(payload)) })
	}
	nothing := func(*streamtest.Writer) {}
	for verdict, streams := range map[error]map[string][]byte{
		sendstream.ErrUnsupported: {
			"a later feature":      streamtest.Build(streamtest.Options{GUID: 1, Features: 1 << 40}, nothing),
			"a redacted stream":    streamtest.Build(streamtest.Options{GUID: 1, Features: 1 << 21}, nothing),
			"a later record":       record(11, nil, nil),
			"a later compression":  compressed(17, "data"),
			"a later table":        record(3, map[int]uint64{8: 2, 32: 512}, make([]byte, 512)),
			"a block of a TiB":     record(3, map[int]uint64{8: 1, 32: 1 << 40}, nil),
			"a payload of a TiB":   record(3, map[int]uint64{8: 1, 32: 512, 48: 15 << 16, 96: 1 << 40}, nil),
			"the contents deleted": record(2, map[int]uint64{8: 0, 16: math.MaxUint64}, nil),
		},
		sendstream.ErrDamaged: {
			"no size":                streamtest.Build(streamtest.Options{GUID: 1}, nothing),
			"a second BEGIN":         record(0, nil, nil),
			"a foreign END":          record(5, map[int]uint64{40: 1}, nil),
			"a negative offset":      record(3, map[int]uint64{8: 1, 24: 1 << 63, 32: 4}, []byte("data")),
			"half a word":            record(3, map[int]uint64{8: 1, 32: 2}, []byte("da")),
			"a short plain block":    compressed(sendstream.Off, "data"),
			"a short lz4 block":      compressed(sendstream.LZ4, "\x00\x00\x00\x04\x30abc"),
			"lz4 past its payload":   compressed(sendstream.LZ4, "\xff\xff\xff\xff"),
			"a short zle block":      compressed(sendstream.ZLE, "\x02abc"),
			"a long zle block":       compressed(sendstream.ZLE, "\xff\xff\xff\xff"),
			"lzjb before its start":  compressed(sendstream.LZJB, "\x01\xff\xff\x00"),
			"lzjb that stands still": compressed(sendstream.LZJB, "\x02a\xfc\x00"),
			"an empty gzip block":    compressed(sendstream.Gzip9, "\x78\x9c\x03\x00\x00\x00\x00\x01"),
			"an empty zstd block":    compressed(sendstream.Zstd, "\x00\x00\x00\x00\x00\x00\x00\x00"),
		},
	} {
		for name, stream := range streams {
			_, _, err := extract(stream)
			assert.ErrorIs(t, err, verdict, name)
		}
	}
}
