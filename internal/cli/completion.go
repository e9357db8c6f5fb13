package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/node"
)

// completionLimit is how long a shell waits for names.
const completionLimit = 10 * time.Second

// lister lists the names of one kind of thing, each with a description.
type lister func(context.Context, *api.Client) ([]cobra.Completion, error)

// addCompletions teaches the shell the names that each command takes, which it
// reads from the first word of the command's usage.
func (c *CLI) addCompletions(cmd *cobra.Command) {
	for _, member := range cmd.Commands() {
		c.addCompletions(member)
	}
	if cmd.Flags().Lookup("repo") != nil {
		_ = cmd.RegisterFlagCompletionFunc("repo", c.completing(repositoryNames)) // the flag exists
	}
	var listers []lister
	switch _, usage, _ := strings.Cut(strings.ReplaceAll(cmd.Use, "[", ""), " "); {
	case strings.HasPrefix(usage, "JOB"):
		listers = []lister{jobNames}
	case strings.HasPrefix(usage, "POINT"):
		listers = []lister{jobNames, pointNames}
	case strings.HasPrefix(usage, "NAME") && cmd.Parent().Name() == "repo" && cmd.Name() != "add":
		listers = []lister{repositoryNames}
	default:
		return
	}
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return c.completing(listers...)(cmd, args, typed)
	}
}

func (c *CLI) completing(listers ...lister) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Root().Context(), completionLimit)
		defer cancel()
		connection, err := c.connect(ctx, node.Brief)
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		defer connection.Close() //nolint:errcheck // a shell shows no error while it completes
		for _, list := range listers {
			more, err := list(ctx, connection.Client)
			if err != nil {
				return nil, cobra.ShellCompDirectiveError
			}
			names = append(names, more...)
		}
		return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, typed) }), cobra.ShellCompDirectiveNoFileComp
	}
}

func describeAll[Item any](items []Item, describe func(Item) (name, description string)) []cobra.Completion {
	names := make([]cobra.Completion, len(items))
	for i, item := range items {
		name, description := describe(item)
		names[i] = cobra.CompletionWithDesc(name, strings.Join(strings.Fields(printable(description)), " "))
	}
	return names
}

func jobNames(ctx context.Context, client *api.Client) ([]cobra.Completion, error) {
	filter := app.JobFilter{Deleted: true}
	jobs, err := api.All(ctx, client, api.ListJobs, &filter, &filter.Paging)
	return describeAll(jobs, func(job app.Job) (string, string) { return job.Name, job.Source }), err
}

func pointNames(ctx context.Context, client *api.Client) ([]cobra.Completion, error) {
	var filter app.PointFilter
	points, err := api.All(ctx, client, api.ListPoints, &filter, &filter.Paging)
	return describeAll(points, func(point app.RestorePoint) (string, string) {
		return point.ID.Short(), point.Job + " at " + when(&point.CreatedAt)
	}), err
}

func repositoryNames(ctx context.Context, client *api.Client) ([]cobra.Completion, error) {
	var paging app.Paging
	repositories, err := api.All(ctx, client, api.ListRepositories, &paging, &paging)
	return describeAll(repositories, func(r app.Repository) (string, string) { return r.Name, r.Connection.Location }), err
}
