package cli

import (
	"errors"
	"log/slog"
	"slices"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/synvault/synvault/internal/alert"
	"github.com/synvault/synvault/pkg/events"
)

func (c *CLI) alertCommand() *cobra.Command {
	return group("alert", "Check that alerts get through", c.alertTestCommand())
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
