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
		point.ID.Short(), point.Job, when(&point.CreatedAt), string(point.BackupType), human.Size(point.SizeBytes),
		consistency, point.Status, when(point.VerifiedAt), when(point.DrilledAt), strings.Join(notes, ", "),
	}
}

func (c *CLI) pointCommand() *cobra.Command {
	remove := &cobra.Command{
		Use: "delete POINT", Short: "Delete a point that nothing depends on", Example: "  synvault point delete 3f2a9c1e", Args: cobra.ExactArgs(1),
		RunE: c.connected(node.Long, func(ctx context.Context, client *api.Client, args []string) error {
			started, err := api.DeletePoint.Call(ctx, client, app.PointRef{ID: args[0]})
			if err != nil {
				return err
			}
			tasks, err := c.followAll(ctx, client, started.Items)
			if err != nil {
				return err
			}
			return c.show(tasks, func() { c.printf("Deleted point %s.", args[0]) })
		}),
	}
	pinning := func(verb, short, done string, operation api.Operation[app.PointRef, app.RestorePoint]) *cobra.Command {
		return &cobra.Command{
			Use: verb + " POINT", Short: short, Example: "  synvault point " + verb + " 3f2a9c1e", Args: cobra.ExactArgs(1),
			RunE: c.connected(node.Brief, func(ctx context.Context, client *api.Client, args []string) error {
				point, err := operation.Call(ctx, client, app.PointRef{ID: args[0]})
				if err != nil {
					return err
				}
				return c.show(point, func() { c.printf("%s point %s of %s.", done, point.ID.Short(), point.Job) })
			}),
		}
	}
	return group("point", "Delete, pin and unpin single restore points", remove,
		pinning("pin", "Keep a point and its chain, whatever retention says", "Pinned", api.PinPoint),
		pinning("unpin", "Leave a point to retention again", "Unpinned", api.UnpinPoint))
}
