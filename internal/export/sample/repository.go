package sample

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"path"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/synvault/synvault/internal/codec"
	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/internal/repository"
	"github.com/synvault/synvault/internal/stall"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
	"github.com/synvault/synvault/pkg/sendstream"
	"github.com/synvault/synvault/pkg/zfs"
)

// Repository is one that another installation seems to be backing up to.
type Repository struct {
	repository repository.Repository
	// last is the newest manifest or, before the first, what all have in common.
	last events.Manifest
}

// New sets up a repository with one job: of a VM, or of datasets if vm is nil.
func New(ctx context.Context, store objectstore.Store, encoding events.Encoding, vm *events.VM) (*Repository, error) {
	source := events.Source{Kind: events.SourceZFS, Name: "tank/" + Job, Host: "lab"}
	if vm != nil {
		source.Kind, source.Name = events.SourceVM, vm.Name
	}
	job, owner := state.DefaultJob(Job, source), events.InstallationID(uuid.NewString())
	job.ID = events.JobID(uuid.NewString())
	r := &Repository{repository: repository.Repository{Store: store}, last: events.Manifest{
		Version: events.ManifestVersion, JobID: job.ID, Installation: owner, Source: source, Encoding: encoding,
		Snapshot: events.Snapshot{VM: vm},
	}}
	return r, errors.Join(r.repository.Init(ctx, uuid.NewString(), encoding, time.Now()), r.repository.WriteJob(ctx, owner, job))
}

// Add commits a point that has a send stream for each dataset. If any is
// incremental, the point before is its parent.
func (r *Repository) Add(ctx context.Context, streams map[string]io.Reader) (events.Manifest, error) {
	point, now := r.last, time.Now().UTC()
	point.RunID, point.Sequence = events.NewTaskID(), r.last.Sequence+1
	point.StartedAt, point.TakenAt, point.FinishedAt = now, now, now
	point.BackupType, point.ChainParent, point.Streams, point.TotalBytes = events.Full, "", nil, 0
	for _, dataset := range slices.Sorted(maps.Keys(streams)) {
		stream, err := r.store(ctx, point, dataset, bufio.NewReader(streams[dataset]))
		if err != nil {
			return point, fmt.Errorf("store the stream of %s: %w", dataset, err)
		}
		if stream.FromGUID != "" {
			point.BackupType, point.ChainParent = events.Incremental, r.last.RunID
		}
		point.Streams, point.TotalBytes = append(point.Streams, stream), point.TotalBytes+stream.Bytes
	}
	r.last = point
	_, err := r.repository.Commit(ctx, point)
	return point, err
}

func (r *Repository) store(ctx context.Context, point events.Manifest, dataset string, sent *bufio.Reader) (stream events.Stream, err error) {
	begin, err := sent.Peek(sendstream.RecordBytes)
	if err != nil {
		return stream, err
	}
	header, err := sendstream.ParseHeader((*[sendstream.RecordBytes]byte)(begin))
	if err != nil {
		return stream, err
	}
	stream = events.Stream{
		Dataset: dataset, Role: events.RoleFilesystem, Label: path.Base(dataset) + ".zfs",
		GUID: header.GUID.String(), FromGUID: header.FromGUID.String(), SendFlags: string(zfs.Compressed),
	}
	if header.Volume {
		stream.Role = events.RoleZvol
	}
	if header.Features&sendstream.Encrypted != 0 {
		stream.SendFlags = string(zfs.Raw)
	}

	var plainBytes int64
	encoded, err := codec.Encode(stall.Reader(ctx, sent, func(n int) { plainBytes += int64(n) }), point.Encoding)
	if err != nil {
		return stream, err
	}
	defer encoded.Close()
	file := state.StreamFile(len(point.Streams), stream.Label, point.Encoding)
	stream.Stored, err = r.repository.WriteStream(ctx, point.JobID, point.RunID, file, math.MaxInt64, encoded)
	stream.PlainBytes = plainBytes
	return stream, err
}
