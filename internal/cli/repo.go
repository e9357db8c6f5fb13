package cli

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/human"
	"github.com/synvault/synvault/internal/node"
)

func (c *CLI) repoCommand() *cobra.Command {
	return group("repo", "Add and manage repositories",
		c.repoAddCommand(), c.repoListCommand(), c.repoEditCommand(), c.repoSyncCommand(),
		c.repoAction("test", "Write, read back and delete a test object", api.TestRepository, func(r app.Repository) {
			c.printf("Repository %s works.", r.Name)
		}),
		c.repoAction("scan", "List the points that the catalog lacks, and note those that are gone", api.ScanRepository, func(r app.Repository) {
			c.printf("Repository %s holds %s.", r.Name, human.Count(r.Points, "point"))
		}),
		c.repoAction("takeover", "Become the owner of a repository's jobs, to run and prune them", api.TakeOverRepository, func(r app.Repository) {
			c.printf("The jobs in %s are now this installation's. They stay paused until `synvault job resume`.", r.Name)
		}),
		c.repoAction("remove", "Forget a repository; its files stay", api.RemoveRepository, func(r app.Repository) {
			c.printf("Removed repository %s. Its files are still in %s.", r.Name, r.Connection.Location)
		}),
	)
}

func (c *CLI) repoAction(verb, short string, operation api.Operation[app.Ref, app.Repository], text func(app.Repository)) *cobra.Command {
	return &cobra.Command{
		Use: verb + " NAME", Short: short, Example: "  synvault repo " + verb + " offsite", Args: cobra.ExactArgs(1),
		RunE: c.connected(node.Brief, func(ctx context.Context, client *api.Client, args []string) error {
			repository, err := operation.Call(ctx, client, app.Ref{ID: args[0]})
			if err != nil {
				return err
			}
			c.warn(repository.Warnings)
			return c.show(repository, func() { text(repository) })
		}),
	}
}

func (c *CLI) repoSyncCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "sync NAME",
		Short:   "Copy or repair the points that are due in a repository, now",
		Example: "  synvault repo sync usb",
		Args:    cobra.ExactArgs(1),
		RunE: c.connected(node.Long, func(ctx context.Context, client *api.Client, args []string) error {
			started, err := api.SyncRepository.Call(ctx, client, app.Ref{ID: args[0]})
			if err != nil {
				return err
			}
			tasks, err := c.followAll(ctx, client, started.Items)
			for i, task := range tasks {
				tasks[i].Warnings = append(task.Warnings, c.finishFollowUps(ctx, client, task)...)
			}
			return errors.Join(err, c.show(tasks, func() {
				if len(tasks) == 0 {
					c.printf("There is nothing to copy.")
				}
				for _, task := range tasks {
					if task.Failure() == nil {
						c.printf("The copies of %s caught up in %s.", task.Job, took(task))
					}
				}
			}))
		}),
	}
}

func (c *CLI) repoListCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List repositories", Example: "  synvault repo list", Args: cobra.NoArgs,
		RunE: c.connected(node.Brief, func(ctx context.Context, client *api.Client, _ []string) error {
			var paging app.Paging
			repositories, err := api.All(ctx, client, api.ListRepositories, &paging, &paging)
			if err != nil {
				return err
			}
			for _, repository := range repositories {
				c.warn(repository.Warnings)
			}
			header := []string{"NAME", "KIND", "STATUS", "POINTS", "USED", "LOCATION", "OPTIONS"}
			return c.showTable(repositories, "There are no repositories; `synvault repo add` makes one.", header, repositoryRow)
		}),
	}
}

func repositoryRow(r app.Repository) []string {
	used := human.Size(r.UsedBytes)
	if r.CapacityLimitBytes > 0 {
		used += " of " + human.Size(r.CapacityLimitBytes)
	}
	var options []string
	for _, option := range []struct {
		name string
		on   bool
	}{
		{"compressed", r.Compressed},
		{"encrypted", len(r.Recipients) > 0},
		{"locked", r.Locked},
		{"read-only", r.ReadOnly},
		{human.Size(r.BandwidthLimitBPS) + "/s", r.BandwidthLimitBPS > 0},
	} {
		if option.on {
			options = append(options, option.name)
		}
	}
	return []string{r.Name, string(r.Kind), r.Status, strconv.Itoa(r.Points), used, r.Connection.Location, strings.Join(options, ", ")}
}
