package cli

import (
	"context"
	"encoding/json"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/node"
	"github.com/synvault/synvault/pkg/events"
)

func (c *CLI) eventsCommand() *cobra.Command {
	var query app.FeedQuery
	var follow, all bool
	list := func(ctx context.Context, client *api.Client, _ []string) error {
		if query.Once = !follow; all {
			query.Last = math.MaxInt64
		}
		return api.Feed.Call(ctx, client, query, func(sequence uint64, event events.Event) error {
			if c.json {
				return json.NewEncoder(c.stdout).Encode(event)
			}
			c.printf("%7d  %s  %s", sequence, event.Time.Local().Format(time.DateTime), event.Subject())
			return nil
		})
	}
	cmd := &cobra.Command{
		Use:     "events",
		Short:   "Print the latest events of the log",
		Long:    "Print the latest events of the log. With --json each line is a CloudEvent.",
		Example: "  synvault events\n  synvault events --follow --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if follow {
				return c.connected(node.Endless, list)(cmd, args)
			}
			return c.connected(node.Brief, list)(cmd, args)
		},
	}
	cmd.Flags().BoolVar(&follow, "follow", false, "go on printing events as they come; it needs a server")
	cmd.Flags().BoolVar(&all, "all", false, "start at the beginning of the log")
	cmd.Flags().Uint64Var(&query.Last, "last", 50, "start `N` events before the end")
	cmd.Flags().Uint64Var(&query.After, "after", 0, "start after this `SEQUENCE`")
	cmd.AddCommand(c.eventsLoginCommand(), c.revokeCommand(events.ReaderLogin, "  synvault events revoke audit"))
	return cmd
}
