package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/node"
	"github.com/synvault/synvault/pkg/events"
)

func (c *CLI) pruneCommand() *cobra.Command {
	var input app.PruneInput
	var pause, resume bool
	cmd := &cobra.Command{
		Use:     "prune JOB",
		Short:   "Delete the points that a job's retention lets go",
		Example: "  synvault prune tank-data --dry-run\n  synvault prune old-job --expire\n  synvault prune --pause",
		Args: func(cmd *cobra.Command, args []string) error {
			if pause || resume {
				return cobra.NoArgs(cmd, args)
			}
			return cobra.ExactArgs(1)(cmd, args)
		},
		RunE: c.connected(node.Long, func(ctx context.Context, client *api.Client, args []string) error {
			if pause || resume {
				return c.switchPruning(ctx, client, pause)
			}
			input.ID = args[0]
			started, err := api.Prune.Call(ctx, client, input)
			if err != nil {
				return err
			}
			return c.showVerdicts(ctx, client, started.Items, input.DryRun)
		}),
	}
	cmd.Flags().BoolVar(&input.DryRun, "dry-run", false, "give the reason for each point and delete nothing")
	cmd.Flags().BoolVar(&input.Expire, "expire", false, "delete all the points of a deleted job")
	cmd.Flags().BoolVar(&pause, "pause", false, "pause all pruning, of every job")
	cmd.Flags().BoolVar(&resume, "resume", false, "allow pruning again")
	cmd.MarkFlagsMutuallyExclusive("pause", "resume", "dry-run")
	return cmd
}

func (c *CLI) switchPruning(ctx context.Context, client *api.Client, paused bool) error {
	pruning, err := api.SwitchPruning.Call(ctx, client, app.PruningInput{Body: app.Pruning{Paused: paused}})
	if err != nil {
		return err
	}
	return c.show(pruning, func() { c.printf("Pruning is %s.", map[bool]string{true: "paused", false: "on"}[paused]) })
}

// verdict is a row of what a prune prints.
type verdict struct {
	events.Verdict
	RepositoryID events.RepositoryID `json:"repository_id"`
	Repository   string              `json:"repository"`
}

func (c *CLI) showVerdicts(ctx context.Context, client *api.Client, started []app.Task, dryRun bool) error {
	tasks, failure := c.followAll(ctx, client, started)
	verdicts := []verdict{}
	for _, task := range tasks {
		repository, err := api.GetRepository.Call(context.WithoutCancel(ctx), client, app.Ref{ID: string(task.RepositoryID)})
		failure = errors.Join(failure, err)
		for _, one := range slices.Backward(task.Verdicts) {
			verdicts = append(verdicts, verdict{Verdict: one, RepositoryID: repository.ID, Repository: repository.Name})
		}
	}
	if failure != nil && len(verdicts) == 0 {
		return failure
	}
	action := map[bool]string{true: "keep", false: "deleted"}
	if dryRun || failure != nil {
		action[false] = "delete"
	}
	header := []string{"POINT", "CREATED", "REPOSITORY", "ACTION", "REASON"}
	return errors.Join(failure, c.showTable(verdicts, "The job has no restore points.", header, func(v verdict) []string {
		return []string{v.PointID.Short(), when(&v.CreatedAt), v.Repository, action[v.Keep], v.Reason}
	}))
}
