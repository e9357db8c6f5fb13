package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// Whoever holds the first lock runs the services: JetStream does not lock its
// own store. Commands that use another command's services share the second.
const (
	ownerLock = "lock"
	guestLock = "guests.lock"
)

// lockPoll is how often a directory that is taken is tried again.
const lockPoll = 20 * time.Millisecond

// Stay says how long a command needs the services.
type Stay int

const (
	// A Brief command may use the services that another command is running,
	// which then waits for it.
	Brief Stay = iota
	// A Long one waits for its turn.
	Long
	// An Endless one needs a server, since it would keep all others waiting.
	Endless
)

// Connection is a command's way to the API.
type Connection struct {
	*api.Client
	// Close lets the services finish what the command began, if they are its own.
	Close func() error
}

// Connect reaches the server of a state directory or, if there is none, runs the
// services for one command. It calls waiting if the directory stays taken.
func Connect(ctx context.Context, options Options, stay Stay, waiting func()) (connection Connection, err error) {
	if stay == Endless {
		if connection, err = join(options.Dir, Long); connection.Client == nil && err == nil {
			err = events.Errorf(events.CodeUnavailable, "no server is running in %s; start one with `synvault serve`", options.Dir)
		}
		return connection, err
	}
	lock, err := takeTurn(ctx, options.Dir, waiting, func() (found bool, err error) {
		connection, err = join(options.Dir, stay)
		return connection.Client != nil, err
	})
	if lock == nil {
		return connection, err
	}
	if connection, err = host(ctx, options); err != nil {
		return connection, errors.Join(err, lock.Close())
	}
	leave := connection.Close
	connection.Close = func() error { return errors.Join(leave(), lock.Close()) }
	return connection, nil
}

// takeTurn returns the directory's lock, or nil once instead is satisfied.
func takeTurn(ctx context.Context, dir Dir, waiting func(), instead func() (bool, error)) (*flock.Flock, error) {
	if err := os.MkdirAll(string(dir), 0o700); err != nil {
		return nil, fmt.Errorf("make the state directory: %w; choose another with --state", err)
	}
	lock, began, notify := flock.New(dir.Path(ownerLock)), time.Now(), sync.OnceFunc(waiting)
	for {
		if locked, err := lock.TryLock(); err != nil {
			return nil, fmt.Errorf("lock the state directory: %w", err)
		} else if locked {
			return lock, nil
		}
		if satisfied, err := instead(); satisfied || err != nil {
			return nil, err
		}
		if time.Since(began) > time.Second {
			notify()
		}
		select {
		case <-time.After(lockPoll):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// join connects to services that another process runs. The client is nil if
// there are none to join.
func join(dir Dir, stay Stay) (Connection, error) {
	if client, err := dir.dialSocket(serverSocket); client != nil || stay == Long {
		return Connection{Client: client, Close: func() error { return nil }}, err
	}
	guest := flock.New(dir.Path(guestLock))
	if admitted, err := guest.TryRLock(); !admitted {
		return Connection{}, err
	}
	client, err := dir.dialSocket(commandSocket)
	if client == nil || err != nil {
		return Connection{}, errors.Join(err, guest.Close())
	}
	return Connection{Client: client, Close: guest.Close}, nil
}

// host runs the services for one command, once they have recovered from any crash.
func host(ctx context.Context, options Options) (Connection, error) {
	if options.Config.Bus.URL != "" {
		return Connection{}, errNoCatalog
	}
	options.Config.Services, options.Config.Bus.Listen = events.Services(), ""
	n, err := start(ctx, options, false)
	if err != nil {
		return Connection{}, err
	}
	n.settle(ctx, time.Time{})
	began := time.Now()

	client, err := n.listenInMemory()
	if err != nil {
		return Connection{}, errors.Join(err, n.stop())
	}
	unlink, err := n.listenSocket(commandSocket)
	if err != nil {
		return Connection{}, errors.Join(err, n.stop())
	}
	return Connection{Client: client, Close: func() error {
		guests := flock.New(options.Dir.Path(guestLock))
		err := guests.Lock()
		unlink()
		n.settle(context.WithoutCancel(ctx), began)
		return errors.Join(err, n.stop(), guests.Close())
	}}, nil
}

var errNoCatalog = events.Errorf(events.CodeUnavailable,
	"this machine runs no catalog; name one with --server URL, and put its token in SYNVAULT_TOKEN")

// settleLimit is how long a command waits for clean-up that is not its own. What
// takes longer is carried on by the next.
const settleLimit = time.Minute

// settle waits until this process has nothing left to do for the tasks that were
// requested since a time.
func (n *node) settle(ctx context.Context, since time.Time) {
	ctx, cancel := context.WithTimeout(ctx, settleLimit)
	defer cancel()
	defer context.AfterFunc(n.life, cancel)()
	pending := func(task *state.Task) bool {
		ours := func(part state.Part) bool {
			return part.Open && n.has(part.Service) && part.For(part.Service, n.Worker)
		}
		return !task.RequestedAt.Before(since) && (ours(task.OnHost) || ours(task.OnMover))
	}
	_ = n.Log.Await(ctx, "", func(s state.State) bool { return !slices.ContainsFunc(s.OpenTasks(), pending) }) // see settleLimit
}
