package cli

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/synvault/synvault/internal/alert"
	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/node"
	"github.com/synvault/synvault/pkg/events"
)

func (c *CLI) addMonitoringCommands(root *cobra.Command) {
	root.AddCommand(c.statusCommand(), group("alert", "Check that alerts get through", c.alertTestCommand()))
	job, _, _ := root.Find([]string{"job"}) // the group exists
	job.AddCommand(c.jobNextCommand())
}

func (c *CLI) jobNextCommand() *cobra.Command {
	var after timeFlag
	var count int
	cmd := c.jobVerb("next", "List a job's next scheduled times", node.Brief, func(ctx context.Context, client *api.Client, job app.Ref) error {
		if count < 1 {
			return events.Errorf(events.CodeInvalid, "--count must be at least 1")
		}
		slots, err := api.ListSlots.Call(ctx, client, app.SlotQuery{Ref: job, After: after.Time, Count: count})
		if err != nil {
			return err
		}
		return c.show(slots, func() {
			for _, slot := range slots {
				c.printf("%s  %s", slot.Format(time.RFC3339), slot.Weekday())
			}
		})
	})
	cmd.Flags().Var(&after, "after", "start after this time (default now)")
	cmd.Flags().IntVar(&count, "count", 5, "how many to list")
	return cmd
}

func (c *CLI) alertTestCommand() *cobra.Command {
	return &cobra.Command{
		Use: "test", Short: "Post a test notice to each webhook in this machine's config file", Example: "  synvault alert test", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options, err := c.options(slog.LevelError)
			if err != nil {
				return err
			}
			// A ping would tell a dead-man service of a backup that was not made.
			webhooks := slices.DeleteFunc(alert.Channels(options.Config.Alerts), alert.Channel.Ping)
			if len(webhooks) == 0 {
				return events.Errorf(events.CodeInvalid, "the config file has no [[alerts.webhooks]] section")
			}
			notice := events.Notice{ID: uuid.NewString(), Status: events.Noted, Topic: events.TopicTest, Message: "this is a test"}
			delivered := []string{}
			for _, webhook := range webhooks {
				if failure := webhook.Send(cmd.Context(), notice); failure != nil {
					err = errors.Join(err, failure)
				} else {
					delivered = append(delivered, webhook.Name)
				}
			}
			return errors.Join(err, c.show(delivered, func() {
				for _, name := range delivered {
					c.printf("Delivered to %s.", name)
				}
			}))
		},
	}
}
