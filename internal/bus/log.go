package bus

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/synvault/synvault/internal/replica"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

const wholeLog = ">"

// Log is the event log together with this process's fold of it.
type Log struct {
	bus     *Bus
	stream  jetstream.Stream
	replica *replica.Replica
	// first is the oldest event that has not been folded away.
	first atomic.Uint64
	// turns holds, by owner, a channel with room for one append.
	turns sync.Map
	// confined is set, in place of stream, for a host with its own login.
	confined *confinement
}

// OpenLog declares the streams and opens the fold of the whole log in dir. The
// fold moves only while [Log.Follow] runs.
func (b *Bus) OpenLog(ctx context.Context, dir string) (*Log, error) {
	if err := b.declare(ctx); err != nil {
		return nil, err
	}
	stream, err := b.js.Stream(ctx, LogStream)
	if err != nil {
		return nil, events.Errorf(events.CodeUnavailable, "open the log: %w", err)
	}
	matches := func(position replica.Position) (bool, error) {
		last, err := stream.GetMsg(ctx, position.Sequence)
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return false, nil
		}
		return err == nil && last.Header.Get(jetstream.MsgIDHeader) == position.EventID, err
	}
	fold, err := replica.Open(dir, wholeLog, matches, b.logger)
	if err != nil {
		return nil, err
	}
	l := &Log{bus: b, stream: stream, replica: fold}
	l.first.Store(stream.CachedInfo().State.FirstSeq)
	if err := l.loadCheckpoint(ctx, matches); err != nil {
		return nil, errors.Join(fmt.Errorf("load the checkpoint that stands for the start of the log: %w", err), fold.Close())
	}
	return l, nil
}

// Close closes the fold, once [Log.Follow] has returned.
func (l *Log) Close() error { return l.replica.Close() }

// Follow folds events as they come, until ctx ends.
func (l *Log) Follow(ctx context.Context) error {
	if l.confined != nil {
		return l.followConfined(ctx)
	}
	var batch []replica.Entry
	var last uint64
	// A backlog's next batch is decoded while one is being folded.
	var folding errgroup.Group
	defer folding.Wait() //nolint:errcheck // what was not folded will be at the next start
	resume := func() uint64 {
		_ = folding.Wait() // the next batch ends with any failure
		batch, last = nil, l.replica.Sequence()
		return last
	}
	return l.bus.consume(ctx, l.bus.everything(LogStream, resume), bulkPull, func(message jetstream.Msg) error {
		entry, metadata, err := l.bus.entry(message)
		if err != nil {
			return err
		}
		if entry.Sequence > last+1 {
			// The events in between may have been folded away while this process was cut off.
			if info, err := l.info(ctx); err != nil {
				return transient{err}
			} else if info.FirstSeq > last+1 {
				return errLogReplaced
			}
		}
		if batch == nil {
			batch = make([]replica.Entry, 0, min(metadata.NumPending+1, bulkPull))
		}
		if batch, last = append(batch, entry), entry.Sequence; metadata.NumPending > 0 && len(batch) < bulkPull {
			return nil
		}
		whole := batch
		if batch, err = nil, folding.Wait(); err != nil {
			return err
		}
		if metadata.NumPending == 0 {
			return l.replica.Fold(whole)
		}
		folding.Go(func() error { return l.replica.Fold(whole) })
		return nil
	})
}

// Watch calls see with each event after a sequence, until ctx ends or see fails.
// The payload of one that this build cannot read is nil.
func (l *Log) Watch(ctx context.Context, after uint64, see func(replica.Entry) error) error {
	resume := func() uint64 { return after }
	return l.bus.consume(ctx, l.bus.everything(LogStream, resume), bulkPull, func(message jetstream.Msg) error {
		entry, _, err := l.bus.entry(message)
		if after = entry.Sequence; err != nil {
			return err
		}
		return see(entry)
	})
}

// entry decodes a message of the log. One that this build cannot read stays in
// the log for a build that can, and still counts as its owner's latest.
func (b *Bus) entry(message jetstream.Msg) (entry replica.Entry, metadata *jetstream.MsgMetadata, err error) {
	if metadata, err = message.Metadata(); err != nil {
		return entry, nil, err
	}
	if err := entry.Event.UnmarshalJSON(message.Data()); err != nil {
		b.park(message, err)
	}
	subject := message.Subject()
	entry.Sequence = metadata.Sequence.Stream
	entry.Event.ID = message.Headers().Get(jetstream.MsgIDHeader)
	entry.Event.Owner = events.Owner(subject[strings.LastIndex(subject, ".")+1:])
	return entry, metadata, nil
}

// Sequence returns that of the last event folded.
func (l *Log) Sequence() uint64 { return l.replica.Sequence() }

// Changed returns a channel that closes when the next event is folded, other
// than the step of a single stream.
func (l *Log) Changed() <-chan struct{} { return l.replica.Changed(replica.Milestones) }

// ChangedSince is [replica.Replica.ChangedSince].
func (l *Log) ChangedSince(sequence uint64) (owners []events.Owner, next uint64) {
	return l.replica.ChangedSince(sequence)
}

// CatchUp returns once everything that was in the log at the call is folded.
func (l *Log) CatchUp(ctx context.Context) error {
	if l.confined != nil {
		return l.catchUpConfined(ctx)
	}
	for {
		folded := l.replica.Sequence()
		bounded, cancel := context.WithTimeout(ctx, requestLimit)
		last, err := l.stream.GetLastMsgForSubject(bounded, wholeLog)
		cancel()
		if err == nil && last.Sequence < folded {
			err = errLogReplaced // unless a deposed leader answered, so ask again
		}
		switch {
		case err == nil:
			return l.reach(ctx, last.Sequence)
		case errors.Is(err, jetstream.ErrMsgNotFound):
			return nil
		case pause(ctx) != nil:
			return events.Errorf(events.CodeUnavailable, "reach the log: %w", err)
		}
	}
}

func (l *Log) reach(ctx context.Context, sequence uint64) error {
	return l.Await(ctx, replica.Everyone, func(state.State) bool { return l.replica.Sequence() >= sequence })
}

// View calls read with the state as it is now.
func (l *Log) View(read func(state.State)) {
	l.replica.Read(func(view replica.View) { read(view.State) })
}

// Read returns something from the state as it is now.
func (l *Log) Read[T any](read func(state.State) T) (value T) {
	l.View(func(s state.State) { value = read(s) })
	return value
}

// Query is [Log.Read] for a look-up that can fail.
func (l *Log) Query[T any](query func(state.State) (T, error)) (value T, err error) {
	l.View(func(s state.State) { value, err = query(s) })
	return value, err
}

// Find is [Log.Query] for a look-up by key, such as [state.State.Job].
func (l *Log) Find[Key, T any](lookUp func(state.State, Key) (T, error), key Key) (T, error) {
	return l.Query(func(s state.State) (T, error) { return lookUp(s, key) })
}

// Await returns once holds does. It is asked again after each event of the
// owner, or of anyone if the owner is empty.
func (l *Log) Await(ctx context.Context, owner events.Owner, holds func(state.State) bool) error {
	for {
		changed := l.replica.Changed(owner)
		if l.Read(holds) {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// AwaitTask returns a task once it is as wanted, or as it stands when ctx ends.
func (l *Log) AwaitTask(ctx context.Context, id events.TaskID, wanted func(state.Task) bool) (state.Task, error) {
	task, err := l.Find(state.State.Task, id)
	if err != nil {
		return task, err
	}
	err = l.Await(ctx, task.Owner, func(s state.State) bool {
		latest, err := s.Task(id)
		if err == nil {
			task = latest
		}
		return wanted(task)
	})
	if err != nil {
		return task, fmt.Errorf("wait for %s %s: %w", task.Noun, id.Short(), err)
	}
	return task, nil
}
