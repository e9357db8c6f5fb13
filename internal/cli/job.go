package cli

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/human"
	"github.com/synvault/synvault/internal/node"
	"github.com/synvault/synvault/pkg/events"
)

func (c *CLI) jobCommand() *cobra.Command {
	return group("job", "Add, run and manage jobs",
		c.jobAddCommand(), c.jobListCommand(), c.jobEditCommand(), c.jobRebindCommand(),
		c.jobRunCommand(), c.jobCancelCommand(), c.jobNextCommand(),
		c.jobSwitchCommand("pause", "Stop a job's schedule", "Paused", api.PauseJob),
		c.jobSwitchCommand("resume", "Start a job's schedule again", "Resumed", api.ResumeJob),
		c.jobAnchorCommand("release", "Give up a job's anchor, to roll back or destroy its datasets", api.ReleaseJob,
			"Released the anchor of %s. Its next run is a full."),
		c.jobAnchorCommand("delete", "Delete a job and its anchor; its points stay", api.DeleteJob,
			"Deleted job %s. Its restore points stay."),
	)
}

// jobVerb returns a command that takes one job.
func (c *CLI) jobVerb(verb, short string, stay node.Stay, act func(context.Context, *api.Client, app.Ref) error) *cobra.Command {
	return &cobra.Command{
		Use: verb + " JOB", Short: short, Example: "  synvault job " + verb + " tank-data", Args: cobra.ExactArgs(1),
		RunE: c.connected(stay, func(ctx context.Context, client *api.Client, args []string) error {
			return act(ctx, client, app.Ref{ID: args[0]})
		}),
	}
}

func (c *CLI) jobRunCommand() *cobra.Command {
	var full bool
	cmd := c.jobVerb("run", "Run a job now, and wait for it", node.Long, func(ctx context.Context, client *api.Client, job app.Ref) error {
		run, err := api.RunJob.Call(ctx, client, app.RunJobInput{Ref: job, Full: full})
		if err != nil {
			return err
		}
		return c.finishRun(ctx, client, run)
	})
	cmd.Flags().BoolVar(&full, "full", false, "start a new chain")
	return cmd
}

func (c *CLI) jobCancelCommand() *cobra.Command {
	return c.jobVerb("cancel", "Cancel a job's active run", node.Brief, func(ctx context.Context, client *api.Client, job app.Ref) error {
		run, err := api.CancelJob.Call(ctx, client, job)
		if err != nil {
			return err
		}
		return c.showCancelled(ctx, client, run)
	})
}

// showCancelled waits for a cancelled task to be cleaned up after.
func (c *CLI) showCancelled(ctx context.Context, client *api.Client, task app.Task) error {
	task, err := c.watch(ctx, client, task)
	if err != nil {
		return err
	}
	c.warn(task.Warnings)
	return c.show(task, func() { c.printf("Cancelled %s %s of %s.", task.Noun(), task.ID.Short(), task.Job) })
}

func (c *CLI) jobSwitchCommand(verb, short, done string, operation api.Operation[app.Ref, app.Job]) *cobra.Command {
	return c.jobVerb(verb, short, node.Brief, func(ctx context.Context, client *api.Client, ref app.Ref) error {
		job, err := operation.Call(ctx, client, ref)
		if err != nil {
			return err
		}
		return c.show(job, func() { c.printf("%s job %s.", done, job.Name) })
	})
}

func (c *CLI) jobAnchorCommand(verb, short string, operation api.Operation[app.Ref, app.Task], done string) *cobra.Command {
	return c.jobVerb(verb, short, node.Brief, func(ctx context.Context, client *api.Client, job app.Ref) error {
		release, err := operation.Call(ctx, client, job)
		if err != nil {
			return err
		}
		// A warning this early says that the host is down, which is not worth waiting for.
		release.Settled = release.Settled || len(release.Warnings) > 0
		return c.showTask(ctx, client, release, func(task app.Task) { c.printf(done, task.Job) })
	})
}

func (c *CLI) jobListCommand() *cobra.Command {
	var filter app.JobFilter
	cmd := &cobra.Command{
		Use: "list", Short: "List jobs", Example: "  synvault job list", Args: cobra.NoArgs,
		RunE: c.connected(node.Brief, func(ctx context.Context, client *api.Client, _ []string) error {
			jobs, err := api.All(ctx, client, api.ListJobs, &filter, &filter.Paging)
			if err != nil {
				return err
			}
			header := []string{"NAME", "SOURCE", "REPOSITORY", "STATE", "LAST RUN", "SCHEDULE", "NEXT RUN", "POINTS", "SIZE"}
			return c.showTable(jobs, "There are no jobs; `synvault job add` makes one.", header, func(job app.Job) []string {
				return []string{
					job.Name, job.Source + "@" + string(job.Host), job.Repository, job.State, when(job.LastRunAt),
					cmp.Or(job.Schedule.Cron, "-"), when(job.NextRunAt), strconv.Itoa(job.Points), human.Size(job.SizeBytes),
				}
			})
		}),
	}
	cmd.Flags().BoolVar(&filter.Deleted, "deleted", false, "include deleted jobs that still have points")
	return cmd
}

func (c *CLI) jobNextCommand() *cobra.Command {
	var after timeFlag
	var count int
	cmd := c.jobVerb("next", "List a job's next scheduled times", node.Brief, func(ctx context.Context, client *api.Client, job app.Ref) error {
		if count < 1 {
			return events.Errorf(events.CodeInvalid, "--count must be at least 1")
		}
		slots, err := api.ListSlots.Call(ctx, client, app.SlotQuery{Ref: job, After: after.Time, Count: count})
		if err != nil {
			return err
		}
		return c.show(slots, func() {
			for _, slot := range slots {
				c.printf("%s  %s", slot.Format(time.RFC3339), slot.Weekday())
			}
		})
	})
	cmd.Flags().Var(&after, "after", "start after this time (default now)")
	cmd.Flags().IntVar(&count, "count", 5, "how many to list")
	return cmd
}
