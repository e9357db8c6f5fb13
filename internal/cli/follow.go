package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/pkg/events"
)

const (
	// pollMillis is how often a task's progress is asked for.
	pollMillis = 500
	// cleanUpLimit is how long a task that has ended is watched for its clean-up.
	cleanUpLimit = 2 * time.Minute
)

// follow shows a task's progress until it has ended and been cleaned up, and
// returns its failure. An interrupt cancels the task.
func (c *CLI) follow(ctx context.Context, client *api.Client, task app.Task) (app.Task, error) {
	task, err := c.watch(ctx, client, task)
	for err == nil && task.RetriedAs != "" {
		c.warn([]string{fmt.Sprintf("%s; trying the other copy", task.Error.Message)})
		task.ID, task.Settled = task.RetriedAs, false
		task, err = c.watch(ctx, client, task)
	}
	if err != nil {
		return task, err
	}
	c.warn(task.Warnings)
	return task, task.Failure()
}

func (c *CLI) watch(ctx context.Context, client *api.Client, task app.Task) (app.Task, error) {
	bar := c.newBar(string(task.Noun()) + " " + task.Job)
	defer bar.remove()
	lasting, cancelled := context.WithoutCancel(ctx), false
	for deadline := time.Now().Add(cleanUpLimit); !task.Settled && time.Now().Before(deadline); {
		if ctx.Err() != nil && !cancelled {
			cancelled = true
			// A task that is past cancelling is about to end by itself.
			if _, err := api.CancelTask.Call(lasting, client, app.Ref{ID: string(task.ID)}); err != nil && events.CodeOf(err) != events.CodeInvalidTransition {
				return task, err
			}
		}
		latest, err := api.GetTask.Call(lasting, client, app.TaskQuery{ID: string(task.ID), WaitMillis: pollMillis})
		if err != nil {
			return task, fmt.Errorf("follow %s %s: %w", task.Noun(), task.ID.Short(), err)
		}
		if task.State.Active() {
			deadline = time.Now().Add(cleanUpLimit)
		}
		task = latest
		bar.set(task.BytesTransferred, task.BytesTotal)
	}
	return task, nil
}

// followAll follows tasks to their ends, and returns them with all their failures.
func (c *CLI) followAll(ctx context.Context, client *api.Client, tasks []app.Task) ([]app.Task, error) {
	failures := make([]error, len(tasks))
	for i, task := range tasks {
		tasks[i], failures[i] = c.follow(ctx, client, task)
	}
	return tasks, errors.Join(failures...)
}

// showTask follows a task and prints it: as JSON however it ended, or else
// through text if it succeeded.
func (c *CLI) showTask(ctx context.Context, client *api.Client, task app.Task, text func(app.Task)) error {
	task, err := c.follow(ctx, client, task)
	return errors.Join(err, c.show(task, func() {
		if err == nil {
			text(task)
		}
	}))
}

func took(task app.Task) string {
	if task.StartedAt == nil || task.FinishedAt == nil {
		return "-"
	}
	return lapse(task.FinishedAt.Sub(*task.StartedAt))
}
