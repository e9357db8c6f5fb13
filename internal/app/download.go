package app

import (
	"cmp"
	"context"
	"io"

	"github.com/synvault/synvault/internal/source"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// Sink takes a download.
type Sink interface {
	io.Writer
	// Begin is called before the first write.
	Begin(task events.TaskID, point events.Point)
	// Abort ends a blocked write, and fails those that follow.
	Abort()
}

// Download writes a point to sink. With no format it takes the one for the
// point's kind. The bytes are good only if it returns nil.
func (a *App) Download(ctx context.Context, in Selection, format source.Format, sink Sink) error {
	command, err := a.selection(in)
	if err != nil {
		return err
	}
	if format == nil {
		format = a.Formats[command.Point.Source.Kind]
	}
	command.Host, command.Node = a.Worker.Host, a.Worker.Node
	command.Destination = events.Destination{Download: true, Disk: in.Disk}
	if err := a.entrust(&command, events.Catalog, in.Identity); err != nil {
		return err
	}

	handovers, leave := a.Desk.Expect(command.ID)
	defer leave()
	task, err := a.start(ctx, command.ID, command)
	if err != nil {
		return err
	}
	// A client that goes away cancels its restore.
	cancel := func() {
		_ = a.Log.Execute(context.WithoutCancel(ctx), state.Cancel(events.Task{ID: task.ID, Noun: events.TaskRestore})) // it may have ended
	}
	defer context.AfterFunc(ctx, cancel)()

	ended := make(chan error, 1)
	go func() {
		_, err := a.await(ctx, task.ID)
		ended <- err
	}()
	select {
	case err := <-ended:
		return cmp.Or(err, events.Errorf(events.CodeInternal, "the download ended before it began"))
	case handover := <-handovers:
		reading, stop := context.WithCancel(handover.Context)
		defer stop()
		sink.Begin(task.ID, command.Point)
		handover.Restore.Scratch = a.Scratch
		spare := context.AfterFunc(handover.Context, sink.Abort)
		err := format(reading, handover.Restore, hangUp{sink, stop})
		spare()
		handover.Done <- err
		return <-ended
	}
}

// hangUp stops a restore whose writer has failed from reading on in search of damage.
type hangUp struct {
	io.Writer
	stop func()
}

func (h hangUp) Write(p []byte) (int, error) {
	n, err := h.Writer.Write(p)
	if err != nil {
		h.stop()
	}
	return n, err
}
