package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/human"
	"github.com/synvault/synvault/internal/node"
	"github.com/synvault/synvault/pkg/events"
)

const sourceHelp = "SOURCE is vm:NAME, zfs:DATASET, cluster:NAME or cmd:NAME, with @HOST after it where\nthere are several hosts."

const locationHelp = "LOCATION is a path, nfs://server/export, s3://bucket/prefix?endpoint=URL&region=R\n" +
	"(with keys from the AWS_* variables), zfs://pool or peer://host/pool."

func (c *CLI) backupCommand() *cobra.Command {
	var backup app.Backup
	cmd := &cobra.Command{
		Use:   "backup SOURCE --to LOCATION",
		Short: "Back a source up, adding its repository and job if they are new",
		Long:  "Back a source up, adding its repository and job if they are new.\n\n" + sourceHelp + "\n" + locationHelp,
		Example: `  synvault backup zfs:tank/data --to /mnt/backups
  synvault backup vm:web --to 's3://backups/kvm1?region=eu-central-1'`,
		Args: cobra.ExactArgs(1),
		RunE: c.connected(node.Long, func(ctx context.Context, client *api.Client, args []string) (err error) {
			backup.Source = args[0]
			if _, unknown := api.GetRepository.Call(ctx, client, app.Ref{ID: backup.To}); unknown != nil {
				if backup.To, backup.Credentials, err = place(backup.To); err != nil {
					return err
				}
			}
			run, err := api.BackUp.Call(ctx, client, app.BackupInput{Body: backup})
			if err != nil {
				return err
			}
			return c.finishRun(ctx, client, run)
		}),
	}
	cmd.Flags().StringVar(&backup.To, "to", "", "`LOCATION`, or a repository's name")
	cmd.Flags().BoolVar(&backup.Full, "full", false, "start a new chain")
	_ = cmd.MarkFlagRequired("to") // the flag exists
	return cmd
}

// finishRun waits for a run, and for the copy and the prune that follow it.
func (c *CLI) finishRun(ctx context.Context, client *api.Client, run app.Task) error {
	run, err := c.follow(ctx, client, run)
	if err == nil {
		run.Warnings = append(run.Warnings, c.finishFollowUps(ctx, client, run)...)
	}
	return errors.Join(err, c.show(run, func() {
		if err == nil {
			c.printf("Backed up %s as point %s: %s, %s in %s.", run.Job, run.RestorePointID.Short(), run.BackupType, human.Size(run.BytesTransferred), took(run))
		}
	}))
}

// finishFollowUps returns their failures as warnings: the point itself is good.
func (c *CLI) finishFollowUps(ctx context.Context, client *api.Client, run app.Task) (warnings []string) {
	seen := map[events.TaskID]bool{}
	for {
		recent, err := api.ListTasks.Call(ctx, client, app.TaskFilter{Job: string(run.JobID), Since: string(run.ID)})
		pending := slices.DeleteFunc(recent.Items, func(task app.Task) bool {
			return seen[task.ID] || task.Noun() != events.TaskCopy && task.Noun() != events.TaskPrune
		})
		if err != nil || len(pending) == 0 {
			c.warn(warnings)
			return warnings
		}
		for _, task := range slices.Backward(pending) {
			seen[task.ID] = true
			if _, err := c.follow(ctx, client, task); err != nil {
				warnings = append(warnings, fmt.Sprintf("the %s after the run did not finish: %v", task.Noun(), err))
			}
		}
	}
}
