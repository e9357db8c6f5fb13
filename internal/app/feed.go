package app

import (
	"cmp"
	"context"
	"errors"

	"github.com/synvault/synvault/internal/replica"
	"github.com/synvault/synvault/pkg/events"
)

// FeedQuery is the input of [App.Feed].
type FeedQuery struct {
	After  uint64 `query:"after" doc:"Start after this sequence"`
	Last   uint64 `query:"last" doc:"Without after: start this many events before the end"`
	Once   bool   `query:"once" doc:"Stop at the end of the log, and wait for no more"`
	Resume uint64 `header:"Last-Event-ID" doc:"As after; a browser sends it when it reconnects"`
}

var errCaughtUp = errors.New("caught up")

// Feed calls see with events of the log, without the secrets sealed in them.
func (a *App) Feed(ctx context.Context, query FeedQuery, see func(sequence uint64, event events.Event) error) error {
	end := a.Log.Sequence()
	after := min(end, cmp.Or(query.Resume, query.After, end-min(end, query.Last)))
	if query.Once && after == end {
		return nil
	}
	err := a.Log.Watch(ctx, after, func(entry replica.Entry) (err error) {
		if entry.Event.Payload != nil {
			entry.Event.Payload = withoutSecrets(entry.Event.Payload)
			err = see(entry.Sequence, entry.Event)
		}
		if err == nil && query.Once && entry.Sequence >= end {
			return errCaughtUp
		}
		return err
	})
	if errors.Is(err, errCaughtUp) {
		return nil
	}
	return err
}

func withoutSecrets(payload events.Payload) events.Payload {
	switch p := payload.(type) {
	case events.AttachRequested:
		p.Repository.SealedSecret = nil
		return p
	case events.ProbeRequested:
		p.Repository.SealedSecret = nil
		return p
	case events.RepositorySaved:
		p.Repository.SealedSecret = nil
		return p
	case events.RestoreRequested:
		p.SealedIdentity = nil
		return p
	}
	return payload
}
