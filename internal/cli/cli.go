// Package cli is the command line. It is always a client of the HTTP API: of the
// running server's, or else of services that it runs for the one command.
package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/synvault/synvault/internal/version"
	"github.com/synvault/synvault/pkg/events"
)

// CLI is one run of the program.
type CLI struct {
	stdin          io.Reader
	stdout, stderr io.Writer

	json                     bool
	stateDir, config, server string
	// ownServer keeps the demo's commands from a server that the environment names.
	ownServer bool
}

var errInterrupted = errors.New("interrupted")

// Main runs a command and returns its exit status.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	ctx, interrupt := context.WithCancelCause(context.Background())
	defer interrupt(nil)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// With a handler, a closed pipe is an error to clean up after, not a death.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		<-signals
		signal.Stop(signals) // a second one ends the process at once
		interrupt(errInterrupted)
	}()

	c := &CLI{stdin: stdin, stdout: stdout, stderr: stderr}
	err := c.execute(ctx, args)
	if err == nil {
		return 0
	}
	c.printError(err)
	if ctx.Err() != nil {
		return exitInterrupted
	}
	return exitStatus(err)
}

func (c *CLI) execute(ctx context.Context, args []string) error {
	root, started := c.Root(), false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !started {
		return events.Errorf(events.CodeInvalid, "%w; see `%s --help`", err, cmd.CommandPath())
	}
	return err
}

// Root returns the tree of commands.
func (c *CLI) Root() *cobra.Command {
	root := &cobra.Command{
		Use:   "synvault",
		Short: "Back up and restore VMs, ZFS datasets and rqlite clusters",
		Long: "synvault backs up VMs, ZFS datasets, rqlite clusters and the output of commands\n" +
			"into plain files in a directory, on NFS or in S3.\n\n" + exitStatusHelp,
		Example: `  synvault backup zfs:tank/data --to /mnt/backups
  synvault points
  synvault restore tank-data`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(c.stdin)
	root.SetOut(c.stdout)
	root.SetErr(c.stderr)
	flags := root.PersistentFlags()
	flags.BoolVar(&c.json, "json", false, "print JSON")
	flags.StringVar(&c.stateDir, "state", "", "state `DIR` (or SYNVAULT_STATE)")
	flags.StringVar(&c.config, "config", "", "config `FILE` (or SYNVAULT_CONFIG)")
	flags.StringVar(&c.server, "server", "", "`URL` of another machine's API (or SYNVAULT_SERVER), with its token in SYNVAULT_TOKEN")

	root.AddCommand(
		c.backupCommand(), c.restoreCommand(), c.exportCommand(), c.clusterCommand(),
		c.pointsCommand(), c.pointCommand(), c.verifyCommand(), c.drillCommand(), c.pruneCommand(),
		c.repoCommand(), c.jobCommand(), c.vmsCommand(), c.hostCommand(),
		c.statusCommand(), c.runsCommand(), c.tasksCommand(), c.eventsCommand(), c.alertCommand(), c.doctorCommand(),
		c.serveCommand(), c.demoCommand(), c.versionCommand(), c.watchdogCommand(),
	)
	c.addCompletions(root)
	return root
}

// group returns a command that only holds others.
func group(name, short string, members ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(members...)
	return cmd
}

func (c *CLI) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Example: "  synvault version", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return c.show(map[string]string{"version": version.String()}, func() { c.printf("synvault %s", version.String()) })
		},
	}
}
