package bus

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

const (
	reportPrefix = "report."
	// repeatAfter is how long a sender waits for a message to have its effect.
	repeatAfter = 2 * time.Second
)

// Report asks the catalog to record a host's step, and returns once the log
// shows it. The host applies the catalog's own rules to its own fold, and so
// learns of a refusal without being answered.
func (l *Log) Report(ctx context.Context, host events.Host, payload events.TaskPayload) error {
	decide := func(s state.State) (*events.Event, error) {
		return state.Decide(s, state.Report{Host: host, Payload: payload}, time.Now())
	}
	for {
		event, err := l.Query(decide)
		if event == nil {
			return err
		}
		if err := l.bus.publish(reportPrefix+string(host), events.Event{Time: event.Time, Host: host, Owner: event.Owner, Payload: payload}); err != nil {
			return err
		}
		patience, cancel := context.WithTimeout(ctx, repeatAfter)
		_ = l.Await(patience, event.Owner, func(s state.State) bool { // either way, decide again
			pending, _ := decide(s)
			return pending == nil
		})
		cancel()
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
}

// Inbox is what the catalog does with messages from those who may not append.
// An error that is a refusal drops the message; any other has it come again.
type Inbox interface {
	Report(ctx context.Context, report state.Report) error
	Run(ctx context.Context, command events.RunCommand) error
}

// ServeInbox hands the inbox's messages over until ctx ends.
func (b *Bus) ServeInbox(ctx context.Context, inbox Inbox) error {
	return b.consume(ctx, b.queue(inboxStream, "catalog"), 1, func(message jetstream.Msg) error {
		err := deliver(ctx, inbox, message)
		if code := events.CodeOf(err); code != "" && code != events.CodeUnavailable {
			// A report that lost a race with a cancel is nothing to remark on.
			if code != events.CodeInvalidTransition {
				b.park(message, err)
			}
			err = nil
		}
		b.finish(message, err)
		return nil
	})
}

func deliver(ctx context.Context, inbox Inbox, message jetstream.Msg) error {
	// The subject says who sent a report. What the body says of that is ignored.
	host, isReport := strings.CutPrefix(message.Subject(), reportPrefix)
	if !isReport {
		var command events.RunCommand
		if err := json.Unmarshal(message.Data(), &command); err != nil {
			return events.Errorf(events.CodeInvalid, `a run command looks like {"job": "NAME"}: %w`, err)
		}
		return inbox.Run(ctx, command)
	}

	var event events.Event
	err := json.Unmarshal(message.Data(), &event)
	payload, ofTask := event.Payload.(events.TaskPayload)
	if err == nil && !ofTask {
		err = fmt.Errorf("%s is not a step of a task", event.Payload.Kind())
	}
	if err != nil {
		return events.Errorf(events.CodeInvalid, "read a report: %w", err)
	}
	return inbox.Report(ctx, state.Report{Host: events.Host(host), Payload: payload})
}
