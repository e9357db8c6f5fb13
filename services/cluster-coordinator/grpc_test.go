package coordinator

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"slices"
	"testing"

	"connectrpc.com/connect/v2"
	"connectrpc.com/connect/v2/connecthttp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pt "github.com/synvault/synvault/internal/partition/partitiontest"
	"github.com/synvault/synvault/pkg/clusterpb"
)

func TestBackupAndRestoreOverGRPC(t *testing.T) {
	t.Parallel()
	w := newWorld(t, pt.File, 1)
	w.everywhere(pt.Rows(5) + migrations + "CREATE TABLE noise AS SELECT randomblob(1100000)")
	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetUnencryptedHTTP2(true)
	defer transport.CloseIdleConnections()
	client := clusterpb.NewClusterServiceClient(connect.NewClient(connecthttp.NewTransport(&http.Client{Transport: transport}, w.server.URL, connecthttp.WithGRPC())))

	chunks, err := client.ClusterBackup(t.Context(), &clusterpb.ClusterBackupRequest{})
	require.NoError(t, err)
	var archive []byte
	var last *clusterpb.BackupChunk
	for !last.GetEof() {
		last, err = chunks.Receive()
		require.NoError(t, err)
		require.LessOrEqual(t, len(last.GetData()), 1<<20)
		archive = append(archive, last.GetData()...)
	}
	_, err = chunks.Receive()
	require.ErrorIs(t, err, io.EOF)
	assert.Empty(t, last.GetData())
	assert.Equal(t, fmt.Sprintf("%x", sha256.Sum256(archive)), last.GetSha256())
	assert.Equal(t, "3_c.up.sql", last.GetSchemaVersion())

	restore := func(meta *clusterpb.RestoreMeta, archive []byte, size int, eof bool) (string, error) {
		stream, err := client.ClusterRestore(t.Context())
		require.NoError(t, err)
		// A refusal ends the stream early, and CloseAndReceive gives the reason.
		if meta != nil {
			_ = stream.Send(&clusterpb.RestoreChunk{Payload: &clusterpb.RestoreChunk_Meta{Meta: meta}})
		}
		for data := range slices.Chunk(archive, size) {
			_ = stream.Send(&clusterpb.RestoreChunk{Payload: &clusterpb.RestoreChunk_Data{Data: data}})
		}
		_ = stream.Send(&clusterpb.RestoreChunk{Eof: eof})
		response, err := stream.CloseAndReceive()
		if err != nil {
			return "", err
		}
		return response.GetReportJson(), nil
	}
	w.everywhere(addRow + "; DROP TABLE noise")
	small := bundleOf(t, pt.Rows(1)+migrations)
	for reason, meta := range map[string]*clusterpb.RestoreMeta{
		"--force":           {},
		"SHA-256":           {Force: true, Sha256: "00"},
		"meta announced 7":  {Force: true, SizeBytes: 7},
		"restored together": {Force: true, PartitionId: 1},
	} {
		_, err := restore(meta, small, 1000, true)
		assert.ErrorContains(t, err, reason)
		assert.Equal(t, connect.CodeFailedPrecondition, connect.CodeOf(err), reason)
	}
	_, err = restore(&clusterpb.RestoreMeta{Force: true}, small, 1000, false)
	assert.ErrorContains(t, err, "no chunk had eof")
	_, err = restore(&clusterpb.RestoreMeta{Force: true}, archive, 2<<20, true)
	assert.ErrorContains(t, err, "larger than")
	_, err = restore(nil, small, 1000, true)
	assert.Equal(t, connect.CodeInvalidArgument, connect.CodeOf(err))
	assert.Equal(t, "6", w.rows())

	report, err := restore(&clusterpb.RestoreMeta{Force: true, Sha256: last.GetSha256(), SizeBytes: int64(len(archive))}, archive, 1<<20, true)
	require.NoError(t, err)
	assert.Contains(t, report, `"partitionId":1`)
	assert.Equal(t, "5", w.rows())
}
