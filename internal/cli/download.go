package cli

import (
	"context"
	"io"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

const copyBufferBytes = 1 << 20

// download writes a point to a file, or to standard output for "-".
func (c *CLI) download(ctx context.Context, client *api.Client, selection app.Selection, output string) error {
	task, err := c.save(ctx, client, api.Download, selection, output)
	return c.showDownload("Restored", task, output, err)
}

func (c *CLI) showDownload(verb string, task app.Task, output string, err error) error {
	if err != nil || output == "-" {
		return err
	}
	return c.show(task, func() {
		c.printf("%s point %s of %s to %s in %s.", verb, task.RestorePointID.Short(), task.Job, output, took(task))
	})
}

// save copies what an operation answers to the destination that --output names.
func (c *CLI) save(ctx context.Context, client *api.Client, operation api.DownloadOperation, selection app.Selection, output string) (app.Task, error) {
	return c.fromAnyCopy(ctx, client, selection, func(selection app.Selection) (task app.Task, repeatable bool, err error) {
		var written int64
		regular, err := c.writeOutput(output, func(w io.Writer) (err error) {
			task, err = c.receive(ctx, client, operation, selection, func(body io.Reader) (err error) {
				written, err = io.CopyBuffer(w, body, make([]byte, copyBufferBytes))
				return err
			})
			return err
		})
		return task, regular || written == 0, err
	})
}

// receive gives consume what an operation answers, and shows the progress.
func (c *CLI) receive(ctx context.Context, client *api.Client, operation api.DownloadOperation, selection app.Selection,
	consume func(io.Reader) error,
) (app.Task, error) {
	return operation.Call(ctx, client, selection, func(id events.TaskID, body io.Reader) error {
		defer c.showProgressOf(ctx, client, id)()
		return consume(body)
	})
}

// fromAnyCopy tries a download again if its repository was at fault and another
// copy is now the best.
func (c *CLI) fromAnyCopy(ctx context.Context, client *api.Client, selection app.Selection,
	try func(app.Selection) (task app.Task, repeatable bool, err error),
) (app.Task, error) {
	task, repeatable, err := try(selection)
	if err == nil || !repeatable || selection.Repository != "" || !state.RepositoryAtFault(events.AsError(err, "")) {
		return task, err
	}
	point, lookUp := api.GetPoint.Call(ctx, client, app.PointRef{ID: selection.Point, Before: selection.Before})
	if lookUp != nil {
		return task, err
	}
	for _, other := range append(point.Copies, point.Replica) {
		if other.Problem == "" && other.RepositoryID != task.RepositoryID && len(point.Copies) > 0 {
			c.warn([]string{err.Error() + "; trying the copy in " + other.Repository})
			selection.Repository = string(other.RepositoryID)
			task, _, err = try(selection)
			break
		}
	}
	return task, err
}

// showProgressOf keeps a bar up for a task that something else is waiting for.
func (c *CLI) showProgressOf(ctx context.Context, client *api.Client, id events.TaskID) (stop func()) {
	bar := c.newBar("restore")
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for bar != nil {
			task, err := api.GetTask.Call(ctx, client, app.TaskQuery{ID: string(id), WaitMillis: pollMillis})
			if err != nil || task.Settled {
				return
			}
			bar.set(task.BytesTransferred, task.BytesTotal)
		}
	}()
	return func() {
		cancel()
		<-stopped
		bar.remove()
	}
}
