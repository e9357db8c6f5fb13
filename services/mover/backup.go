package mover

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/internal/repository"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// completions is how many streams are made whole at once.
const completions = 4

// backUp sees a run through to its commit. Each step is skipped if the log shows
// it, so a mover can carry on from any point at which another died.
func (m *Mover) backUp(ctx context.Context, repo opened, task state.Task, request events.RunRequested) (err error) {
	if !task.Prepared {
		if err := m.prepare(ctx, repo, task, request); err != nil {
			return err
		}
	}
	if task, err = m.AwaitOther(ctx, task.ID, func(t state.Task) bool { return t.Run.Streams > 0 }); err != nil {
		return err
	}
	if err := m.completeStreams(ctx, repo, task); err != nil {
		return err
	}
	if err := m.record(ctx, events.RunSealed{Task: task.Task}); err != nil {
		return err
	}
	return m.commit(ctx, repo, task)
}

// prepare checks that the job is ours here, and that the chain to build on is whole.
func (m *Mover) prepare(ctx context.Context, repo opened, task state.Task, request events.RunRequested) error {
	// Each question to a distant store costs a round trip, so these go together.
	var committed bool
	var asking errgroup.Group
	asking.Go(func() (err error) {
		committed, err = repo.Committed(ctx, task.JobID, task.ID)
		return err
	})
	claimed := repo.Claim(ctx, request.Installation, request.Job)
	switch err := cmp.Or(claimed, asking.Wait()); {
	case err != nil:
		return repo.lasting(err)
	case committed:
		return events.Errorf(events.CodeTransferFailed, "the repository already holds this run, so the log is older than the repository")
	}
	prepared := events.RunPrepared{Task: task.Task}
	if request.Base != nil {
		_, err := m.resolve(ctx, repo, task.JobID, request.Base.RunID)
		if fault, isFault := errors.AsType[*repository.Fault](err); isFault {
			prepared.BaseProblem = fault.Problem
		} else if err != nil {
			return err
		}
	}
	return m.record(ctx, prepared)
}

// completeStreams gives each stream its final name, as its host finishes it.
func (m *Mover) completeStreams(ctx context.Context, repo opened, task state.Task) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(completions)
	for stream := range task.Run.Streams {
		var upload state.Upload
		_, err := m.AwaitOther(ctx, task.ID, func(state.Task) bool {
			m.Log.View(func(s state.State) { upload, _ = s.Upload(task.ID, stream) })
			return upload.Sent()
		})
		if err != nil {
			return cmp.Or(group.Wait(), err)
		}
		if !upload.Whole() {
			group.Go(func() error { return m.completeStream(ctx, repo, task, stream, upload) })
		}
	}
	return group.Wait()
}

func (m *Mover) completeStream(ctx context.Context, repo opened, task state.Task, stream int, upload state.Upload) error {
	uploaded := events.StreamUploaded{Task: task.Task, Stream: stream}
	for i := range len(upload.IDs) {
		piece := events.Piece{
			File:  repository.PieceFile(upload.File, i),
			Bytes: min(upload.PieceBytes, upload.Bytes-int64(i)*upload.PieceBytes),
		}
		object, err := repo.persist(ctx, func() (objectstore.Object, error) {
			return repo.Store.Complete(ctx, pieceUpload(task, upload, i), piece.Bytes)
		})
		if err != nil {
			return fmt.Errorf("complete %s: %w", piece.File, err)
		}
		piece.Version = object.Version
		uploaded.Pieces = append(uploaded.Pieces, piece)
	}
	return m.record(ctx, uploaded)
}

func pieceUpload(task state.Task, upload state.Upload, piece int) objectstore.Upload {
	return objectstore.Upload{
		Key: repository.FilePath(task.JobID, task.ID, repository.PieceFile(upload.File, piece)),
		ID:  upload.IDs[piece],
	}
}

func (m *Mover) commit(ctx context.Context, repo opened, task state.Task) error {
	manifest := m.Log.Read(func(s state.State) events.Manifest { return s.Manifest(task.ID) })
	replica, err := repo.persist(ctx, func() (events.Replica, error) {
		if err := checkIdentity(ctx, repo); err != nil {
			return events.Replica{}, err
		}
		committed, err := repo.Commit(ctx, manifest)
		if err != nil {
			return events.Replica{}, err
		}
		return repo.Replica(ctx, repo.settings, committed)
	})
	if err != nil {
		return fmt.Errorf("commit: %w", err)
	}
	if err := m.extendLock(ctx, repo, manifest.JobID, manifest.ChainParent, replica.LockedUntil); err != nil {
		// The point is good, and shows its chain's earlier date.
		m.Logger.Warn("could not extend the lock of a chain", "run", task.ID, "error", err)
	}
	return m.record(ctx, events.ManifestCommitted{Task: task.Task, Point: manifest.Point(), Replica: replica})
}
