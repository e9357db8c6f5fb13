package zfs

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/synvault/synvault/internal/process"
	"github.com/synvault/synvault/pkg/events"
)

func makeStream(order binary.ByteOrder, version uint64, payload []byte) []byte {
	begin, end := make([]byte, 312), make([]byte, 312)
	order.PutUint64(begin[8:], 0x2f5bacbac)
	order.PutUint64(begin[16:], version)
	order.PutUint64(begin[40:], 1<<63+7)
	order.PutUint32(end, 5)
	order.PutUint64(end[40:], 1<<63+7)
	return slices.Concat(begin, payload, end)
}

// sendOf returns a send whose program writes output.
func sendOf(t require.TestingT, output io.Reader) io.Reader {
	client := &Client{spawn: func(process.Command, context.Context) (io.ReadCloser, error) { return io.NopCloser(output), nil }}
	held := &Held{client: client, grant: testGrant}
	stream, err := held.Send(context.Background(), Send{Snapshot: "t/a b@synvirt-backup-1", Flags: Compressed})
	require.NoError(t, err)
	return stream
}

func TestSendEndsWellOnlyAfterItsEndRecord(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := makeStream(binary.NativeEndian, 1, rapid.SliceOf(rapid.Byte()).Draw(t, "payload"))
		buffer := make([]byte, rapid.IntRange(1, 1000).Draw(t, "read size"))

		var got bytes.Buffer
		_, err := io.CopyBuffer(struct{ io.Writer }{&got}, sendOf(t, bytes.NewReader(whole)), buffer)
		require.NoError(t, err)
		require.Equal(t, whole, got.Bytes())

		short := whole[:rapid.IntRange(0, len(whole)-1).Draw(t, "cut")]
		_, err = io.ReadAll(sendOf(t, bytes.NewReader(short)))
		require.Equal(t, events.CodeSourceFailed, events.CodeOf(err))
	})
}

func TestSendFailsIfTheProgramDoesAfterAWholeStream(t *testing.T) {
	failure := errors.New("exit status 1")
	_, err := io.ReadAll(sendOf(t, io.MultiReader(bytes.NewReader(makeStream(binary.NativeEndian, 1, nil)), iotest.ErrReader(failure))))
	assert.ErrorIs(t, err, failure)
}

func TestReadHeader(t *testing.T) {
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		stream := makeStream(order, 1|(1<<19|1<<22|1<<25)<<2, []byte("data"))
		header, whole, err := ReadHeader(bytes.NewReader(stream))
		require.NoError(t, err)
		assert.Equal(t, []string{"large_blocks", "zstd_compress"}, FeaturesFor(header))
		assert.NoError(t, iotest.TestReader(whole, stream))
	}

	_, _, err := ReadHeader(bytes.NewReader(makeStream(binary.LittleEndian, 2, nil)))
	assert.ErrorContains(t, err, "not the stream of a single snapshot")
}
