package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/human"
	"github.com/synvault/synvault/internal/node"
)

func (c *CLI) runsCommand() *cobra.Command {
	return c.taskListCommand("runs", "List backup runs, newest first", "backup.run")
}

func (c *CLI) tasksCommand() *cobra.Command {
	cmd := c.taskListCommand("tasks", "List runs, restores, prunes and other tasks, newest first", "")
	var cancel string
	list := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cancel == "" {
			return list(cmd, args)
		}
		return c.connected(node.Brief, func(ctx context.Context, client *api.Client, _ []string) error {
			task, err := api.CancelTask.Call(ctx, client, app.Ref{ID: cancel})
			if err != nil {
				return err
			}
			return c.showCancelled(ctx, client, task)
		})(cmd, args)
	}
	cmd.Flags().StringVar(&cancel, "cancel", "", "cancel the `TASK` whose id starts like this")
	return cmd
}

func (c *CLI) taskListCommand(name, short, kind string) *cobra.Command {
	filter := app.TaskFilter{Kind: kind}
	cmd := &cobra.Command{
		Use: name + " [JOB]", Short: short, Args: cobra.MaximumNArgs(1),
		Example: "  synvault " + name + "\n  synvault " + name + " tank-data --limit 5",
		RunE: c.connected(node.Brief, func(ctx context.Context, client *api.Client, args []string) error {
			filter.Job = strings.Join(args, "")
			page, err := api.ListTasks.Call(ctx, client, filter)
			if err != nil {
				return err
			}
			header := []string{"ID", "JOB", "KIND", "BY", "STATE", "STARTED", "TOOK", "SIZE", "NOTES"}
			return c.showTable(page.Items, "There are no "+name+" yet.", header, taskRow)
		}),
	}
	cmd.Flags().IntVar(&filter.Limit, "limit", 100, "list at most `N`, up to 1000")
	return cmd
}

func taskRow(task app.Task) []string {
	kind, notes := string(task.Noun()), task.Warnings
	if task.BackupType != "" {
		kind = string(task.BackupType)
	}
	if task.CatchUp {
		notes = append(notes, "catch-up")
	}
	if task.Error != nil {
		notes = []string{task.Error.Message}
	}
	return []string{
		task.ID.Short(), task.Job, kind, string(task.Initiator), string(task.State),
		when(task.StartedAt), took(task), human.Size(task.BytesTransferred), strings.Join(notes, "; "),
	}
}
