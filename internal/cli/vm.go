package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/human"
	"github.com/synvault/synvault/internal/node"
	"github.com/synvault/synvault/internal/source/vm/freeze"
	"github.com/synvault/synvault/pkg/events"
)

func (c *CLI) watchdogCommand() *cobra.Command {
	return &cobra.Command{
		Use: freeze.Command, Short: "Freeze a guest for synvault, and thaw it whatever happens", Hidden: true, Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return freeze.Watch(c.stdin, c.stdout) },
	}
}

func (c *CLI) vmsCommand() *cobra.Command {
	var filter app.VMFilter
	cmd := &cobra.Command{
		Use: "vms", Short: "List VMs, their datasets, and whether a job protects them", Example: "  synvault vms", Args: cobra.NoArgs,
		RunE: c.connected(node.Brief, func(ctx context.Context, client *api.Client, _ []string) error {
			vms, err := api.ListVMs.Call(ctx, client, filter)
			if err != nil {
				return err
			}
			header := []string{"NAME", "HOST", "STATE", "PROTECTED", "JOBS", "DATASETS"}
			err = c.showTable(vms.Items, "There are no VMs.", header, func(vm app.VM) []string {
				protected := "no"
				if vm.Protected {
					protected = "yes"
				}
				return []string{vm.Name, string(vm.Host), vm.State, protected, commas(vm.Jobs), commas(vm.Datasets)}
			})
			c.warnOfProblems(vms.Items)
			for _, warning := range vms.Warnings { // the JSON array has no room for these
				c.notef("warning: %s", warning)
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&filter.Host, "host", "", "list only this host's")
	return cmd
}

func commas(words []string) string { return cmp.Or(strings.Join(words, ","), "-") }

func (c *CLI) warnOfProblems(vms []app.VM) {
	for _, vm := range vms {
		if vm.Problem != "" {
			c.warn([]string{vm.Name + ": " + vm.Problem})
		}
	}
}

// addAllVMs gives `job add` its --all-vms.
func (c *CLI) addAllVMs(add *cobra.Command, flags *jobFlags) {
	var all bool
	var input app.ProtectVMsInput
	add.Flags().BoolVar(&all, "all-vms", false, "in place of NAME and SOURCE, add a job for each VM that has none")
	add.Flags().StringVar(&input.Host, "host", "", "with --all-vms, take only this host's")
	add.MarkFlagsMutuallyExclusive("all-vms", "exclude-disk")
	add.Example += "\n  synvault job add --all-vms --repo local --cron @daily"

	checkOne, addOne := add.Args, add.RunE
	add.Args = func(cmd *cobra.Command, args []string) error {
		switch {
		case all && len(args) > 0:
			return errors.New("--all-vms takes no NAME or SOURCE")
		case all:
			return nil
		case input.Host != "":
			return errors.New("--host goes with --all-vms; for one job, write SOURCE@HOST")
		}
		return checkOne(cmd, args)
	}
	addAll := c.connected(node.Brief, func(ctx context.Context, client *api.Client, _ []string) (err error) {
		if input.Body, err = flags.newJob(); err != nil {
			return err
		}
		done, err := api.ProtectVMs.Call(ctx, client, input)
		if err != nil {
			return err
		}
		return c.showProtection(done)
	})
	add.RunE = func(cmd *cobra.Command, args []string) error {
		if all {
			return addAll(cmd, args)
		}
		return addOne(cmd, args)
	}
}

func (c *CLI) showProtection(done app.Protection) error {
	err := c.show(done, func() {
		for _, job := range done.Added {
			c.printf("Added job %s: %s to %s.", job.Name, job.Source, job.Repository)
		}
		if len(done.Added)+len(done.Skipped) == 0 {
			c.printf("No VM is without a job.")
		}
	})
	c.warn(done.Warnings)
	c.warnOfProblems(done.Skipped)
	if err == nil && len(done.Skipped) > 0 {
		return events.Errorf(events.CodeSourceFailed, "%s got no job; add each with `synvault job add NAME vm:NAME`", human.Count(len(done.Skipped), "virtual machine"))
	}
	return err
}

func (c *CLI) jobRebindCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "rebind JOB [VM]",
		Short: "Point a job at another VM, such as a restored one",
		Long: "Point a job at another VM; by default, at whichever now has the name of its own.\n" +
			"The job keeps its restore points, and its next run is a full.",
		Example: "  synvault job rebind web web-restored-1\n  synvault job rebind web vm:web@kvm2",
		Args:    cobra.RangeArgs(1, 2),
		RunE: c.connected(node.Brief, func(ctx context.Context, client *api.Client, args []string) error {
			input := app.RebindJobInput{ID: args[0]}
			if len(args) > 1 {
				input.Body.VM = args[1]
			}
			job, err := api.RebindJob.Call(ctx, client, input)
			if err != nil {
				return err
			}
			return c.showSavedJob("Rebound", job)
		}),
	}
}
