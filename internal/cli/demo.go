package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/synvault/synvault/internal/demo"
)

func (c *CLI) demoCommand() *cobra.Command {
	var options demo.Options
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Back up, destroy and restore real data in a temporary folder",
		Long: "Back up, destroy and restore real data in a temporary folder, through the real\n" +
			"services. It needs no root and no ZFS, and touches nothing else.",
		Example: "  synvault demo\n  synvault demo --serve",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if options.Out = c.stdout; c.json {
				options.Out = c.stderr
			}
			options.Command = func(ctx context.Context, out io.Writer, args ...string) error {
				return (&CLI{stdin: c.stdin, stdout: out, stderr: out, ownServer: true}).execute(ctx, args)
			}
			proofs, err := demo.Run(cmd.Context(), options)
			if err != nil {
				return err
			}
			return c.show(proofs, func() {})
		},
	}
	cmd.Flags().BoolVar(&options.Serve, "serve", false, "leave the console up afterwards, and print a link that logs in")
	cmd.Flags().StringVar(&options.Listen, "listen", "127.0.0.1:0", "`ADDR` of the console")
	return cmd
}
