package mover

import (
	"context"
	"errors"
	"io"

	"github.com/synvault/synvault/internal/bus"
	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/internal/stall"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// move moves one segment. All that it takes from the host's message is which
// part of which of that host's own active tasks is meant.
func (m *Mover) move(ctx context.Context, queue bus.Queue, segment bus.Segment, moving func(n int)) error {
	task, settings, err := m.taskOf(ctx, queue, segment)
	if err != nil {
		return err
	}
	repo, err := m.stores.open(ctx, settings)
	if err != nil {
		return outage(err) // the mover that prepared the task could open it
	}
	defer repo.release()

	// A segment of a task that has ended is not worth finishing.
	work, stop := stall.Watch(ctx, m.Limits.Stall.Duration)
	defer stop()
	go func() {
		defer stop()
		_, _ = m.Log.AwaitTask(work, task.ID, func(t state.Task) bool { return !t.State.Active() })
	}()
	watch := func(r io.Reader) io.Reader { return stall.Reader(work, r, moving) }

	if task.Noun == events.TaskRun {
		err = m.upload(work, repo, task, segment, watch)
	} else {
		err = m.fetch(work, repo, task, segment, watch)
	}
	if err = repo.lasting(err); work.Err() != nil {
		err = outage(err) // that this mover stalled does not mean that all will
	}
	return errors.Join(err, m.tidyIfLate(ctx, repo, task))
}

func (m *Mover) taskOf(ctx context.Context, queue bus.Queue, segment bus.Segment) (task state.Task, settings events.Repository, err error) {
	valid := func(s state.State) bool {
		task, _ = s.Task(segment.Task)
		known, _ := s.Repository(queue.Repository)
		settings = known.Repository
		return task.State == events.Running && task.OnHost.Host == segment.Host && bus.QueueOf(task) == queue
	}
	if m.Log.Read(valid) {
		return task, settings, nil
	}
	// The host may have seen more of the log than this mover has.
	if err = m.Log.CatchUp(ctx); err == nil && !m.Log.Read(valid) {
		err = events.Errorf(events.CodeInvalidTransition, "host %s has no such transfer under way", segment.Host)
	}
	return task, settings, err
}

func (m *Mover) upload(ctx context.Context, repo opened, task state.Task, segment bus.Segment, watch func(io.Reader) io.Reader) error {
	if segment.Piece < 0 || segment.Part < 0 || segment.Offset < 0 || segment.Size < 0 {
		return events.Errorf(events.CodeInvalid, "segment %d makes no sense", segment.Serial)
	}
	upload, err := m.openUpload(ctx, repo, task, segment)
	if err != nil || upload.Sent() {
		return err
	}
	part := objectstore.Part{Index: segment.Part, Offset: segment.Offset, Size: segment.Size, Open: func() (io.ReadCloser, error) {
		staged, err := m.Staging.Open(ctx, segment)
		return readCloser{watch(staged), staged}, err
	}}
	return repo.Store.WritePart(ctx, pieceUpload(task, upload, segment.Piece), part)
}

type readCloser struct {
	io.Reader
	io.Closer
}

// openUpload makes sure that a segment's piece has an upload. The log picks one
// of those that race to open it, and refuses any once the run has ended.
func (m *Mover) openUpload(ctx context.Context, repo opened, task state.Task, segment bus.Segment) (state.Upload, error) {
	current := func(s state.State) (state.Upload, error) {
		upload, found := s.Upload(task.ID, segment.Stream)
		if !found {
			return upload, events.Errorf(events.CodeInvalid, "the run has no stream %d", segment.Stream)
		}
		return upload, nil
	}
	upload, err := m.Log.Query(current)
	if err != nil || upload.Sent() || upload.IDs[segment.Piece] != "" {
		return upload, err
	}

	if err := checkIdentity(ctx, repo); err != nil {
		return upload, err
	}
	begun, err := repo.Store.Begin(ctx, pieceUpload(task, upload, segment.Piece).Key)
	if err != nil {
		return upload, err
	}
	err = m.Log.Execute(ctx, state.Record{Payload: events.UploadOpened{Task: task.Task, Stream: segment.Stream, Piece: segment.Piece, Upload: begun.ID}})
	m.Log.View(func(s state.State) {
		task, _ = s.Task(task.ID)
		upload, _ = s.Upload(task.ID, segment.Stream)
	})
	// While the log has picked none, it may yet pick this one.
	if picked := upload.IDs[segment.Piece]; picked != begun.ID && (picked != "" || upload.Sent() || !task.State.Active()) {
		err = errors.Join(err, repo.Store.Abort(ctx, begun))
	}
	if err == nil && !task.State.Active() {
		err = events.Errorf(events.CodeInvalidTransition, "the run has ended")
	}
	return upload, err
}

func (m *Mover) fetch(ctx context.Context, repo opened, task state.Task, segment bus.Segment, watch func(io.Reader) io.Reader) error {
	link, found := events.Link{}, false
	m.Log.View(func(s state.State) { link, found = s.Link(task.ID, segment.Stream, segment.Link) })
	if !found || segment.Offset < 0 || segment.Size <= 0 || segment.Size > link.Stream.Bytes-segment.Offset {
		return events.Errorf(events.CodeInvalid, "segment %d is not part of the restore", segment.Serial)
	}
	return m.Staging.Fill(ctx, segment, watch(repo.OpenStream(ctx, task.JobID, link, segment.Offset, segment.Size)))
}

// tidyIfLate removes what a segment may have made after its task was cleaned up.
func (m *Mover) tidyIfLate(ctx context.Context, repo opened, task state.Task) error {
	// In a run only opening an upload makes anything, and that has read the log.
	if task.Noun != events.TaskRun {
		if err := m.Log.CatchUp(ctx); err != nil {
			return err
		}
	}
	task, err := m.Log.Find(state.State.Task, task.ID)
	switch {
	case err != nil || task.State.Active() || task.Run.Sealed:
		return err
	case task.Noun == events.TaskRun:
		return m.removeLeftover(ctx, repo, state.Leftover{JobID: task.JobID, RunID: task.ID})
	}
	return m.Staging.Purge(ctx, task.OnHost.Host, task.ID)
}
