package node

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"github.com/synvault/synvault/internal/bus"
	"github.com/synvault/synvault/pkg/events"
)

// CheckStaging writes and deletes an object in this host's staging store.
func CheckStaging(ctx context.Context, options Options) (where string, err error) {
	where = cmp.Or(options.Config.Staging.Location, options.Dir.Path("staging"))
	n := &node{Dir: options.Dir, Config: options.Config}
	if err := n.identify(ctx); err != nil {
		return where, err
	}
	store := n.Staging.Store
	key := "doctor-" + rand.Text()
	_, err = store.Create(ctx, key, strings.NewReader(key))
	return where, errors.Join(err, store.Remove(ctx, key))
}

// CheckBus logs in to the outside NATS servers that the config names, and returns
// those of their settings that are unsafe.
func CheckBus(ctx context.Context, options Options) (warnings []string, err error) {
	if options.Config.Bus.URL == "" {
		return nil, events.Errorf(events.CodeInvalid, "the config names no NATS server")
	}
	joined, err := bus.Open(options.Config.Bus, "", options.Logger)
	if err != nil {
		return nil, err
	}
	defer joined.Close()
	return joined.Unsafe(ctx), nil
}
