package cli

import (
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/synvault/synvault/internal/node"
	"github.com/synvault/synvault/pkg/events"
)

func (c *CLI) serveCommand() *cobra.Command {
	var services []string
	var listen string
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Run the services: schedules, the API and the console",
		Long:    "Run the services until interrupted. The API's bearer token is in <state>/token.",
		Example: "  synvault serve\n  synvault serve --services runner,restorer --config kvm2.toml",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options, err := c.options(slog.LevelInfo)
			if err != nil {
				return err
			}
			if listen != "" {
				options.Config.API.Listen = listen
			}
			if cmd.Flags().Changed("services") {
				options.Config.Services = nil
				for _, name := range services {
					options.Config.Services = append(options.Config.Services, events.Service(name))
				}
			}
			if err := events.CheckServices(options.Config.Services); err != nil {
				return err
			}
			return node.Serve(cmd.Context(), options, func(url string) {
				_ = c.show(map[string]string{"url": url}, func() { // the log says it too
					if url != "" {
						c.printf("Listening at %s, with the token in %s.", url, options.Dir.Path("token"))
					}
				})
			})
		},
	}
	cmd.Flags().StringSliceVar(&services, "services", nil, "which of scheduler, runner, mover, catalog, restorer and cluster-coordinator to run (default all)")
	cmd.Flags().StringVar(&listen, "listen", "", "`ADDR` of the API (default 127.0.0.1:8420)")
	return cmd
}
