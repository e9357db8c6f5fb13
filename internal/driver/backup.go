package driver

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/synvault/synvault/internal/codec"
	"github.com/synvault/synvault/internal/source"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/internal/transfer"
	"github.com/synvault/synvault/pkg/events"
)

// Backups is the role of a host in runs, releases and questions about sources.
type Backups struct {
	Process
	Sources map[events.SourceKind]source.Source
}

// Perform runs a backup, releases an anchor or looks at a source.
func (b Backups) Perform(ctx context.Context, task state.Task) (events.Result, error) {
	switch request := b.Request(task.ID).(type) {
	case events.RunRequested:
		return events.Result{}, b.run(ctx, task, request)
	case events.InspectRequested:
		kind, err := handlerFor(b.Sources, request.Source.Kind)
		if err != nil {
			return events.Result{}, err
		}
		found, err := kind.Inspect(ctx, request.Source)
		return events.Result{Inventory: &events.Inventory{Sources: found}}, err
	default:
		warnings, err := b.anchor(ctx, task.JobID)
		return events.Result{Warnings: warnings}, err
	}
}

// Settle clears staging and brings the job's snapshots in line with its state.
func (b Backups) Settle(ctx context.Context, task state.Task) ([]string, error) {
	if task.Noun == events.TaskRelease && task.State == events.Completed {
		return nil, nil
	}
	warnings, err := b.anchor(ctx, task.JobID)
	return warnings, errors.Join(err, b.clearStaging(ctx, task.ID))
}

func (b Backups) anchor(ctx context.Context, id events.JobID) ([]string, error) {
	anchoring, err := b.Log.Query(func(s state.State) (source.Anchoring, error) {
		job, err := s.Job(id)
		return source.Anchoring{Installation: job.Installation, Job: job.Job, Keep: s.Anchor(id)}, err
	})
	if err != nil {
		return nil, err
	}
	kind, err := handlerFor(b.Sources, anchoring.Job.Source.Kind)
	if err != nil {
		return nil, err
	}
	return kind.Settle(ctx, anchoring)
}

func (b Backups) run(ctx context.Context, task state.Task, request events.RunRequested) error {
	kind, err := handlerFor(b.Sources, request.Job.Source.Kind)
	if err != nil {
		return err
	}
	// No guest is frozen for a repository that is not there.
	if task, err = b.AwaitOther(ctx, task.ID, func(t state.Task) bool { return t.Prepared }); err != nil {
		return err
	}
	if task.Run.Parent == "" {
		request.Base = nil
	}
	capture, err := kind.Capture(ctx, request)
	if err != nil {
		return events.AsError(err, events.CodeSnapshotFailed)
	}
	taken := events.SnapshotTaken{Task: task.Task, Snapshot: capture.Snapshot, Warnings: capture.Warnings}
	if err := b.Log.Report(ctx, b.Worker.Host, taken); err != nil {
		return err
	}

	session, err := b.Staging.Begin(ctx, b.Bus, task)
	if err != nil {
		return err
	}
	defer session.Close()
	sending := &sending{Process: b.Process, task: task.Task, capture: capture, encoding: request.Encoding, meter: b.Meter(task.ID, 0)}
	return session.Send(ctx, func(ctx context.Context, sender *transfer.Sender) error {
		streams := openAhead(ctx, capture)
		defer streams.close()
		for i := range capture.Snapshot.Streams {
			if err := sending.stream(ctx, sender, streams, i); err != nil {
				return err
			}
		}
		return nil
	})
}

// sending is a run whose snapshot is taken.
type sending struct {
	Process
	task     events.Task
	capture  source.Capture
	encoding events.Encoding
	meter    *Meter
	// reporting keeps reports in a line. The log takes them one at a time, and
	// all that wait for it are woken by each.
	reporting sync.Mutex
}

func (s *sending) stream(ctx context.Context, sender *transfer.Sender, streams *opener, index int) error {
	name, before := s.capture.Snapshot.Streams[index].Dataset, s.meter.Bytes()
	plain, err := streams.next()
	if err != nil {
		return fmt.Errorf("send %s: %w", name, err)
	}
	defer plain.Close()
	encoded, err := codec.Encode(s.meter.Reader(ctx, name, plain), s.encoding)
	if err != nil {
		return err
	}
	defer encoded.Close()

	// The next stream may be under way by the time that this one is durable.
	plainBytes := make(chan int64, 1)
	err = sender.Stream(ctx, index, encoded, func(sent events.StreamSent) error {
		sent.Task, sent.PlainBytes = s.task, <-plainBytes
		return s.report(ctx, sent)
	})
	plainBytes <- s.meter.Bytes() - before
	if err != nil {
		return fmt.Errorf("send %s: %w", name, err)
	}
	return nil
}

// report says that a stream is durable. Receipts overtake the log, and the rules
// refuse a stream whose uploads this host has yet to hear of.
func (s *sending) report(ctx context.Context, sent events.StreamSent) error {
	s.reporting.Lock()
	defer s.reporting.Unlock()
	err := s.Log.Await(ctx, "", func(now state.State) bool {
		upload, _ := now.Upload(sent.ID, sent.Stream)
		return upload.Covers(sent)
	})
	if err != nil {
		return err
	}
	return s.Log.Report(ctx, s.Worker.Host, sent)
}

func handlerFor[Handler any](handlers map[events.SourceKind]Handler, kind events.SourceKind) (Handler, error) {
	handler, found := handlers[kind]
	if !found {
		return handler, events.Errorf(events.CodeInvalid, "this host cannot handle %s: sources", kind)
	}
	return handler, nil
}
