package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/human"
	"github.com/synvault/synvault/internal/node"
	"github.com/synvault/synvault/pkg/events"
)

// selectionFlags are the flags of every command that reads a point.
type selectionFlags struct {
	identity, repository string
	before               timeFlag
}

func (f *selectionFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.identity, "identity", "", "age `KEYFILE` of an encrypted point")
	cmd.Flags().StringVar(&f.repository, "repo", "", "read the copy in this repository")
	cmd.Flags().Var(&f.before, "before", "take the job's newest point that is not later than this")
}

func (f *selectionFlags) selection(point string) (app.Selection, error) {
	identity, err := readIdentity(f.identity)
	return app.Selection{Point: point, Before: f.before.Time, Repository: f.repository, Identity: identity}, err
}

func (c *CLI) restoreCommand() *cobra.Command {
	var from selectionFlags
	var restore app.Restore
	var output, disk string
	var all bool
	cmd := &cobra.Command{
		Use:   "restore POINT",
		Short: "Restore a point as a new VM or dataset, or into a file",
		Long:  "Restore a point as a new VM or dataset, or into a file. Nothing is ever overwritten.\n\n" + pointHelp,
		Example: `  synvault restore tank-data --pool annex --name data
  synvault restore web --before '2027-01-31 14:00'
  synvault restore appdb --output - | psql app
  synvault restore --all --pool tank`,
		Args: func(cmd *cobra.Command, args []string) error {
			if all {
				return cobra.NoArgs(cmd, args)
			}
			return cobra.ExactArgs(1)(cmd, args)
		},
		RunE: c.connected(node.Long, func(ctx context.Context, client *api.Client, args []string) (err error) {
			if restore.Selection, err = from.selection(strings.Join(args, "")); err != nil {
				return err
			}
			restore.Disk = disk
			switch {
			case all:
				return c.restoreAll(ctx, client, restore)
			case output != "":
				return c.download(ctx, client, restore.Selection, output)
			}
			task, err := api.Restore.Call(ctx, client, app.RestoreInput{Body: restore})
			if err != nil {
				return err
			}
			return c.showTask(ctx, client, task, c.printRestored)
		}),
	}
	from.addTo(cmd)
	flags := cmd.Flags()
	flags.StringVar(&restore.Pool, "pool", "", "pool to restore to (default the source's)")
	flags.StringVar(&restore.Parent, "parent", "", "`DATASET` to restore beneath")
	flags.StringVar(&restore.Name, "name", "", "name of the new VM or dataset (default NAME-restored-N)")
	flags.StringVar(&disk, "disk", "", "restore only this disk of a VM, as a new zvol")
	flags.StringVar((*string)(&restore.Host), "host", "", "host to restore on (default the source's)")
	flags.StringVar(&output, "output", "", "write the point to a new `FILE`, or to standard output for -")
	flags.BoolVar(&all, "all", false, "restore the newest point of every VM and dataset job")
	for _, other := range []string{"pool", "parent", "name", "disk", "host", "all"} {
		cmd.MarkFlagsMutuallyExclusive("output", other)
	}
	cmd.MarkFlagsMutuallyExclusive("all", "name")
	cmd.MarkFlagsMutuallyExclusive("all", "disk")
	return cmd
}

func (c *CLI) printRestored(task app.Task) {
	c.printf("Restored point %s of %s as %s: %s in %s.", task.RestorePointID.Short(), task.Job, task.Restored.Name, human.Size(task.BytesTransferred), took(task))
}

// restoreAll goes on past a failure, so that one bad point holds up no other.
func (c *CLI) restoreAll(ctx context.Context, client *api.Client, restore app.Restore) error {
	var filter app.JobFilter
	jobs, err := api.All(ctx, client, api.ListJobs, &filter, &filter.Paging)
	if err != nil {
		return err
	}
	tasks, failures := []app.Task{}, []error{}
	for _, job := range jobs {
		source, _ := events.ParseSource(job.Source) // the server wrote it
		if job.Points == 0 || ctx.Err() != nil {
			continue
		}
		if !source.Kind.Incremental() {
			c.notef("Skipped %s: %s does not restore to a pool.", job.Name, job.Source)
			continue
		}
		restore.Point = string(job.ID)
		task, err := api.Restore.Call(ctx, client, app.RestoreInput{Body: restore})
		if err == nil {
			task, err = c.follow(ctx, client, task)
			tasks = append(tasks, task)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", job.Name, err))
		} else if !c.json {
			c.printRestored(task)
		}
	}
	if len(tasks)+len(failures) == 0 {
		return events.Errorf(events.CodePointNotFound, "no VM or dataset job has a restore point")
	}
	return errors.Join(append(failures, context.Cause(ctx), c.show(tasks, func() {}))...)
}
