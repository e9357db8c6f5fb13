package demo

import (
	"bytes"
	"context"
	"io"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/pkg/events"
)

// run shows a command and runs it.
func (d *demo) run(ctx context.Context, args ...string) error {
	d.showCommand(args)
	return d.runQuietly(ctx, d.Out, args...)
}

func (d *demo) showCommand(args []string) {
	d.say("$ synvault %s", strings.ReplaceAll(strings.Join(args, " "), d.dir, "."))
}

func (d *demo) runQuietly(ctx context.Context, out io.Writer, args ...string) error {
	return d.Command(ctx, out, append(args, "--state", d.path("state"), "--config", d.path("synvault.toml"))...)
}

// runWithEvents runs a command and shows the events that it causes as they come,
// up to one of the last kind.
func (d *demo) runWithEvents(ctx context.Context, last events.Kind, args ...string) error {
	var seen uint64
	err := api.Feed.Call(ctx, d.client, app.FeedQuery{Last: 1, Once: true}, func(sequence uint64, _ events.Event) error {
		seen = sequence
		return nil
	})
	if err != nil {
		return err
	}
	d.showCommand(args)

	var result bytes.Buffer
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return d.runQuietly(ctx, &result, args...) })
	group.Go(func() error {
		following, stop := context.WithCancel(ctx)
		defer stop()
		return api.Feed.Call(following, d.client, app.FeedQuery{After: seen}, func(_ uint64, event events.Event) error {
			if following.Err() == nil {
				d.say("    %s  %s", event.Time.Local().Format("15:04:05.000"), event.Payload.Kind())
			}
			if event.Payload.Kind() == last {
				stop()
			}
			return nil
		})
	})
	if err := group.Wait(); err != nil {
		return err
	}
	_, err = result.WriteTo(d.Out)
	return err
}
