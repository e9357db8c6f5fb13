package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/node"
)

const pointHelp = "POINT is a point's id, the start of one, or a job's name for its newest point."

func (c *CLI) pointsCommand() *cobra.Command {
	var filter app.PointFilter
	cmd := &cobra.Command{
		Use:     "points [JOB]",
		Short:   "List restore points, oldest first",
		Example: "  synvault points\n  synvault points tank-data --json",
		Args:    cobra.MaximumNArgs(1),
		RunE: c.connected(node.Brief, func(ctx context.Context, client *api.Client, args []string) error {
			filter.Job = strings.Join(args, "")
			points, err := api.All(ctx, client, api.ListPoints, &filter, &filter.Paging)
			if err != nil {
				return err
			}
			header := []string{"POINT", "JOB", "CREATED", "TYPE", "SIZE", "CONSISTENCY", "STATUS", "VERIFIED", "DRILLED", "NOTES"}
			return c.showTable(points, "There are no restore points; `synvault backup` makes one.", header, pointRow)
		}),
	}
	cmd.Flags().StringVar(&filter.Repository, "repo", "", "only the points in this repository")
	return cmd
}

func pointRow(point app.RestorePoint) []string {
	consistency := "crash-consistent"
	if point.Quiesced {
		consistency = "quiesced"
	}
	var notes []string
	if point.Pinned {
		notes = append(notes, "pinned")
	}
	if point.Encrypted {
		notes = append(notes, "encrypted")
	}
	if point.ImmutableUntil != nil {
		notes = append(notes, "immutable until "+when(point.ImmutableUntil))
	}
	for _, other := range point.Copies {
		notes = append(notes, "copy "+other.Status+" in "+other.Repository)
	}
	return []string{
		point.ID.Short(), point.Job, when(&point.CreatedAt), string(point.BackupType), size(point.SizeBytes),
		consistency, point.Status, when(point.VerifiedAt), when(point.DrilledAt), strings.Join(notes, ", "),
	}
}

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
						c.printf("Verified %s of %s: %s in %s.", plural(len(task.Findings), "point"), task.Job, size(task.BytesTransferred), took(task))
					}
				}
			}))
		}),
	}
}
