// Package node assembles a process from its state directory and its config: the
// bus, the fold of the log, and whichever services it is to run.
package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/synvault/synvault/internal/bus"
	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/driver"
	"github.com/synvault/synvault/internal/location"
	"github.com/synvault/synvault/internal/objectstore"
	"github.com/synvault/synvault/internal/objectstore/directory"
	"github.com/synvault/synvault/internal/seal"
	"github.com/synvault/synvault/internal/transfer"
	"github.com/synvault/synvault/internal/version"
	"github.com/synvault/synvault/pkg/events"
)

// Options say what a process is.
type Options struct {
	Dir    Dir
	Config config.Config
	Logger *slog.Logger
}

// node is a running process. The caller of start holds the directory's lock.
type node struct {
	driver.Process
	Dir    Dir
	Config config.Config
	// serving is unset for a process that lives for one command. That one fires
	// no schedule and listens on no port.
	serving bool
	pulse   *bus.Pulse
	// routes are those of other services that the catalog serves.
	routes *http.ServeMux
	// handler is nil unless the process runs a catalog.
	handler http.Handler

	// life ends when the node is stopped or a service fails.
	life    context.Context //nolint:containedctx // it is the node's lifetime
	end     context.CancelFunc
	running *errgroup.Group
}

// beatsPerSilence is how many heartbeats in a row may be lost.
const beatsPerSilence = 6

// fewestThreads keeps the hashing going on a small machine, where the goroutines
// that read and write beside it hold on to theirs through short system calls.
const fewestThreads = 4

func start(ctx context.Context, options Options, serving bool) (n *node, err error) {
	if runtime.GOMAXPROCS(0) < fewestThreads {
		runtime.GOMAXPROCS(fewestThreads)
	}
	n = &node{Dir: options.Dir, Config: options.Config, serving: serving, routes: http.NewServeMux()}
	n.Logger, n.Limits = options.Logger, options.Config.Limits
	n.life, n.end = context.WithCancel(context.WithoutCancel(ctx))
	n.running, n.life = errgroup.WithContext(n.life)

	// Starting also stops if something that has started fails.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(n.life, cancel)()
	for _, step := range []func(context.Context) error{n.thawGuests, n.identify, n.connect, n.announce, n.startServices} {
		if err := step(ctx); err != nil {
			return nil, cmp.Or(n.stop(), err)
		}
	}
	return n, nil
}

// run starts something that lasts as long as the node.
func (n *node) run(service func(context.Context) error) {
	n.running.Go(func() error { return service(n.life) })
}

func (n *node) has(service events.Service) bool { return slices.Contains(n.Config.Services, service) }

func (n *node) identify(ctx context.Context) error {
	id, err := n.Dir.keep("node", randomText)
	if err != nil {
		return err
	}
	host := n.Config.Host
	if host == "" {
		if host, err = n.Dir.host(); err != nil {
			return err
		}
	}
	n.Worker = events.NewWorker(host, id, time.Now())
	if n.Key, err = seal.NewKey(); err != nil {
		return err
	}

	store, err := n.openStaging(ctx)
	if err != nil {
		return fmt.Errorf("open staging: %w", err)
	}
	n.Staging = transfer.Staging{Store: store, Settings: n.Config.Staging}
	return nil
}

func (n *node) openStaging(ctx context.Context) (objectstore.Store, error) {
	settings := n.Config.Staging
	if settings.Location == "" {
		private := n.Dir.Path("staging")
		return directory.NewPrivateScratch(private, int64(settings.FreeFloor)), os.MkdirAll(private, 0o700)
	}
	var keys *location.Credentials
	if settings.AccessKeyID != "" {
		keys = &location.Credentials{AccessKeyID: settings.AccessKeyID, SecretAccessKey: settings.SecretAccessKey}
	}
	return location.OpenStaging(ctx, settings.Location, keys, int64(settings.FreeFloor))
}

func (n *node) connect(ctx context.Context) (err error) {
	if n.Bus, err = bus.Open(n.Config.Bus, n.Dir.Path("log"), n.Logger); err != nil {
		return err
	}
	confined := n.Config.Bus.NKey != ""
	switch {
	case confined && slices.ContainsFunc(n.Config.Services, events.Service.Trusted):
		return events.Errorf(events.CodeInvalid, "a host's own login can run only the runner and the restorer")
	case confined:
		n.Log, err = n.Bus.OpenHostLog(n.Dir.Path("catalog"), n.Worker.Host)
	default:
		n.Log, err = n.Bus.OpenLog(ctx, n.Dir.Path("catalog"))
	}
	if err != nil {
		return err
	}
	n.run(n.Log.Follow)
	n.run(func(ctx context.Context) error { return n.Log.Tend(ctx, n.Limits.Silence.Duration/beatsPerSilence) })
	if err := n.Log.CatchUp(ctx); err != nil || confined || !n.serving {
		return err
	}
	for _, warning := range n.Bus.Unsafe(ctx) {
		n.Logger.Warn(warning)
	}
	// Whoever embeds the server must give it the accounts.
	if n.has(events.Catalog) || n.Config.Bus.URL == "" {
		n.run(n.keepLogins)
	}
	return nil
}

func (n *node) announce(ctx context.Context) error {
	silence := n.Limits.Silence.Duration
	heartbeat := bus.Heartbeat{Worker: n.Worker, Services: n.Config.Services, Version: version.String(), Recipient: n.Key.Recipient()}
	n.run(func(ctx context.Context) error { return n.Bus.Beat(ctx, heartbeat, silence/beatsPerSilence) })
	if !n.has(events.Catalog) {
		return nil
	}
	n.pulse = n.Bus.NewPulse(n.Worker, silence)
	n.run(n.pulse.Listen)
	select {
	case <-n.pulse.Ready():
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// stop ends the services and returns the failure that ended one early, if any.
func (n *node) stop() error {
	n.end()
	err := n.running.Wait()
	if n.Log != nil {
		err = errors.Join(err, n.Log.Close())
	}
	if n.Bus != nil {
		n.Bus.Close()
	}
	return err
}
