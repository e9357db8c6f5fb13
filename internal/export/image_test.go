package export

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/internal/export/streamtest"
	"github.com/synvault/synvault/internal/objectstore/storetest"
	"github.com/synvault/synvault/internal/source"
	"github.com/synvault/synvault/pkg/events"
)

func newFile(t *testing.T) sparseFile {
	file, err := os.Create(filepath.Join(t.TempDir(), "disk"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = file.Close() })
	return sparseFile{file}
}

// restoreOf is a point with one small zvol, whose stream ends as finish says.
func restoreOf(t *testing.T, finish func(ctx context.Context, consumed error) error) source.Restore {
	stream := events.Stream{Dataset: "tank/disk", Role: events.RoleZvol, GUID: "1"}
	sent := streamtest.Build(streamtest.Options{GUID: 1}, func(w *streamtest.Writer) {
		for i := range int64(16) {
			w.Write(i<<20, bytes.Repeat([]byte{1}, 1<<20))
		}
		w.Resize(16 << 20)
	})
	return source.Restore{
		Scratch: t.TempDir(),
		Plan: events.Plan{
			Manifest: events.Manifest{Source: events.Source{Kind: events.SourceZFS}, Snapshot: events.Snapshot{Streams: []events.Stream{stream}}},
			Chains:   [][]events.Link{{{Stream: stream}}},
		},
		Read: func(ctx context.Context, _ events.Link, consume func(io.Reader) error) error {
			return finish(ctx, consume(bytes.NewReader(sent)))
		},
	}
}

func TestNoByteOfAnImageLeavesBeforeTheLastDigestHasPassed(t *testing.T) {
	mismatch := errors.New("its SHA-256 is wrong")
	var client bytes.Buffer
	assert.ErrorIs(t, Image(t.Context(), restoreOf(t, func(context.Context, error) error { return mismatch }), &client), mismatch)
	assert.Zero(t, client.Len())
}

func TestAnEmptyIncrementalIsNotTheEndOfTheChain(t *testing.T) {
	restore := restoreOf(t, func(_ context.Context, consumed error) error { return consumed })
	readFull := restore.Read
	restore.Plan.Chains[0] = append(restore.Plan.Chains[0], events.Link{RunID: "empty"})
	restore.Read = func(ctx context.Context, link events.Link, consume func(io.Reader) error) error {
		if link.RunID == "empty" {
			return consume(bytes.NewReader(nil))
		}
		return readFull(ctx, link, consume)
	}
	assert.Equal(t, events.CodeDamaged, events.CodeOf(Image(t.Context(), restore, io.Discard)))
}

func TestAFailingScratchFileStopsTheReadingAtOnce(t *testing.T) {
	disk := newFile(t)
	require.NoError(t, disk.Close())
	_, err := extract(t.Context(), restoreOf(t, func(ctx context.Context, _ error) error {
		assert.Error(t, ctx.Err())
		return ctx.Err()
	}), disk)
	assert.ErrorIs(t, err, os.ErrClosed)
}

func TestALongWaitSendsTheStatusAhead(t *testing.T) {
	for wait, answered := range map[time.Duration]bool{time.Hour: false, -time.Hour: true} {
		client := httptest.NewRecorder()
		client.Code = 0
		disk := spool{sparseFile: newFile(t), dir: t.TempDir(), client: client, answerAt: time.Now().Add(wait)}
		_, err := disk.WriteAt([]byte("data"), 0)
		require.NoError(t, err)
		assert.Equal(t, answered, client.Code != 0)
		assert.Zero(t, client.Body.Len())
	}
}

func TestAStretchLongerThanThePageIsWrittenWhole(t *testing.T) {
	file, want := newFile(t), storetest.Random(5<<20+123)
	clear(want[:4096])
	written, err := keptFile{file, make([]byte, 2<<20)}.WriteAt(want[4096:], 4096)
	require.NoError(t, err)
	assert.Equal(t, len(want)-4096, written)
	got, err := os.ReadFile(file.Name())
	require.NoError(t, err)
	assert.True(t, bytes.Equal(want, got))
}
