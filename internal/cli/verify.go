package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/human"
	"github.com/synvault/synvault/internal/node"
)

func (c *CLI) verifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "verify [POINT]",
		Short:   "Read every byte of a point and its chain back, or of all points",
		Long:    "Read every byte of a point and its chain back, or of all points. It needs no key.\n\n" + pointHelp,
		Example: "  synvault verify\n  synvault verify tank-data",
		Args:    cobra.MaximumNArgs(1),
		RunE: c.connected(node.Long, func(ctx context.Context, client *api.Client, args []string) error {
			started, err := api.Verify.Call(ctx, client, app.VerifyInput{Body: app.Verification{Point: strings.Join(args, "")}})
			if err != nil {
				return err
			}
			tasks, err := c.followAll(ctx, client, started.Items)
			return errors.Join(err, c.show(tasks, func() {
				if len(tasks) == 0 {
					c.notef("There are no restore points to verify.")
				}
				for _, task := range tasks {
					if task.Failure() == nil {
						c.printf("Verified %s of %s: %s in %s.", human.Count(len(task.Findings), "point"), task.Job, human.Size(task.BytesTransferred), took(task))
					}
				}
			}))
		}),
	}
}

func (c *CLI) drillCommand() *cobra.Command {
	var from selectionFlags
	drill := app.Restore{Drill: true}
	cmd := &cobra.Command{
		Use:     "drill POINT",
		Short:   "Prove that a point restores, and discard the result",
		Long:    "Receive a point's chain into staging, check it, destroy it, and record how long that took.\n\n" + pointHelp,
		Example: "  synvault drill tank-data --pool annex",
		Args:    cobra.ExactArgs(1),
		RunE: c.connected(node.Long, func(ctx context.Context, client *api.Client, args []string) (err error) {
			if drill.Selection, err = from.selection(args[0]); err != nil {
				return err
			}
			task, err := api.Restore.Call(ctx, client, app.RestoreInput{Body: drill})
			if err != nil {
				return err
			}
			return c.showTask(ctx, client, task, func(task app.Task) {
				c.printf("Point %s of %s restores: %s in %s.", task.RestorePointID.Short(), task.Job, human.Size(task.BytesTransferred), took(task))
			})
		}),
	}
	from.addTo(cmd)
	cmd.Flags().StringVar(&drill.Pool, "pool", "", "pool to receive into (default the source's)")
	cmd.Flags().StringVar((*string)(&drill.Host), "host", "", "host to drill on (default the source's)")
	return cmd
}
