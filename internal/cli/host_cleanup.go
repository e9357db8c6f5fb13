package cli

import (
	"errors"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/synvault/synvault/internal/human"
	"github.com/synvault/synvault/internal/node"
	"github.com/synvault/synvault/pkg/events"
)

func (c *CLI) hostCleanupCommand() *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "cleanup",
		Short: "Thaw guests, and remove synvault's snapshots, holds and bookmarks",
		Long: "Thaw any guest that synvault left frozen, and remove its snapshots, holds, bookmarks\n" +
			"and unfinished restores from this machine's pools, whichever installation made them.\n" +
			"Restore points stay, and each job's next run is a full. Stop the server first.",
		Example: "  synvault host cleanup --dry-run",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if c.server != "" {
				return events.Errorf(events.CodeInvalid, "host cleanup works on the machine that it runs on, and takes no --server")
			}
			options, err := c.options(slog.LevelError)
			if err != nil {
				return err
			}
			done, err := node.CleanUp(cmd.Context(), options, dryRun)
			c.warn(done.Warnings)
			return errors.Join(err, c.show(done, func() {
				if err == nil && len(done.Thawed)+len(done.Removed) == 0 {
					c.printf("There is nothing of synvault's to clean up.")
				}
				c.printCleanup(done, dryRun)
			}))
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only show what would be done")
	return cmd
}

func (c *CLI) printCleanup(done node.Cleanup, dryRun bool) {
	thawed, removed := "Thawed", "Removed"
	if dryRun {
		thawed, removed = "Would thaw", "Would remove"
	}
	for _, name := range done.Thawed {
		c.printf("%s VM %s.", thawed, name)
	}
	for _, leftover := range done.Removed {
		c.printf("%s %s %s (%s).", removed, leftover.Kind, leftover.Name, human.Size(leftover.Bytes))
	}
}
