package coordinator

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"connectrpc.com/connect/v2"

	"github.com/synvault/synvault/internal/bundle"
	"github.com/synvault/synvault/pkg/clusterpb"
	"github.com/synvault/synvault/pkg/events"
)

const (
	chunkBytes = 1 << 20
	// maxMessageBytes is a chunk and its framing.
	maxMessageBytes = chunkBytes + 16
)

// rpc is synvault.v1.ClusterService.
type rpc struct{ *Coordinator }

func (s rpc) ClusterBackup(ctx context.Context, call *clusterpb.ClusterBackupRequest, stream clusterpb.ClusterServiceClusterBackupServerStream) error {
	return status(s.withBackup(ctx, call.GetCluster(), func(b backup) error {
		manifest, summer := b.manifest(), bundle.NewSummer()
		if err := b.write(io.MultiWriter(chunkWriter{stream}, summer), manifest); err != nil {
			return err
		}
		return stream.Send(&clusterpb.BackupChunk{Eof: true, Sha256: summer.Sum().SHA256, SchemaVersion: manifest.SchemaVersion()})
	}))
}

func (s rpc) ClusterRestore(ctx context.Context, stream clusterpb.ClusterServiceClusterRestoreServerStream) (*clusterpb.ClusterRestoreResponse, error) {
	first, err := stream.Receive()
	meta := first.GetMeta()
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case meta == nil:
		return nil, status(events.Errorf(events.CodeInvalid, "the first chunk must hold meta"))
	case meta.GetPartitionId() != 0:
		return nil, status(events.Errorf(events.CodeRestoreRefused, "partition_id must be 0: partitions are only restored together, from a whole bundle"))
	}
	report, err := s.restore(ctx, request{
		cluster: meta.GetCluster(), force: meta.GetForce(), dryRun: meta.GetDryRun(), noMigrate: meta.GetNoMigrate(), detached: true,
	}, fromBundle(&chunkReader{stream: stream, meta: meta, last: first.GetEof(), summer: bundle.NewSummer()}))
	if err != nil {
		return nil, status(err)
	}
	encoded, err := json.Marshal(report)
	return &clusterpb.ClusterRestoreResponse{ReportJson: string(encoded)}, err
}

func status(err error) error {
	if err == nil {
		return nil
	}
	code, known := map[events.Code]connect.Code{
		events.CodeRestoreRefused: connect.CodeFailedPrecondition,
		events.CodeInUse:          connect.CodeFailedPrecondition,
		events.CodeInvalid:        connect.CodeInvalidArgument,
		events.CodeSourceNotFound: connect.CodeNotFound,
		events.CodeUnavailable:    connect.CodeUnavailable,
	}[events.CodeOf(err)]
	if !known {
		code = connect.CodeInternal
	}
	return connect.NewError(code, err.Error())
}

type chunkWriter struct {
	stream clusterpb.ClusterServiceClusterBackupServerStream
}

func (w chunkWriter) Write(p []byte) (int, error) {
	for chunk := range slices.Chunk(p, chunkBytes) {
		if err := w.stream.Send(&clusterpb.BackupChunk{Data: chunk}); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

// chunkReader ends with [io.EOF] only if the client said that it had sent all,
// and that was what it had announced.
type chunkReader struct {
	stream clusterpb.ClusterServiceClusterRestoreServerStream
	meta   *clusterpb.RestoreMeta
	summer *bundle.Summer
	// rest is what is unread of a chunk, and last is set if that has eof.
	rest []byte
	last bool
}

func (r *chunkReader) Read(p []byte) (int, error) {
	for len(r.rest) == 0 {
		if r.last {
			return 0, r.end()
		}
		chunk, err := r.stream.Receive()
		switch {
		case errors.Is(err, io.EOF):
			return 0, errors.New("no chunk had eof set")
		case err != nil:
			return 0, err
		case chunk.GetMeta() != nil:
			return 0, errors.New("only the first chunk may hold meta")
		}
		r.rest, r.last = chunk.GetData(), chunk.GetEof()
		_, _ = r.summer.Write(r.rest) // hashing cannot fail
	}
	n := copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

func (r *chunkReader) end() error {
	sum := r.summer.Sum()
	if size := r.meta.GetSizeBytes(); size != 0 && size != sum.Bytes {
		return fmt.Errorf("%d bytes arrived, and meta announced %d", sum.Bytes, size)
	}
	if digest := r.meta.GetSha256(); digest != "" && !strings.EqualFold(digest, sum.SHA256) {
		return errors.New("what arrived does not have the SHA-256 that meta announced")
	}
	return io.EOF
}
