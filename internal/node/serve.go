package node

import (
	"context"
	"errors"
	"net/http"

	"github.com/synvault/synvault/internal/api"
	"github.com/synvault/synvault/pkg/events"
)

// Serve runs the configured services until ctx ends. It calls ready when they
// are up, with the API's URL if the process runs a catalog.
func Serve(ctx context.Context, options Options, ready func(url string)) error {
	waiting := func() { options.Logger.Info("waiting for another synvault process to leave " + string(options.Dir)) }
	lock, err := takeTurn(ctx, options.Dir, waiting, func() (bool, error) {
		client, err := options.Dir.dialSocket(serverSocket)
		if client != nil {
			err = events.Errorf(events.CodeInUse, "a server is already running in %s", options.Dir)
		}
		return false, err
	})
	if err != nil {
		return err
	}
	defer lock.Close()

	n, err := start(ctx, options, true)
	if err != nil {
		return err
	}
	var url string
	if n.handler == nil {
		// Commands on this machine still find the socket, and learn where to go.
		n.handler = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { api.WriteError(w, errNoCatalog) })
	} else if url, err = n.listenTCP(); err != nil {
		return errors.Join(err, n.stop())
	}
	unlink, err := n.listenSocket(serverSocket)
	if err != nil {
		return errors.Join(err, n.stop())
	}
	n.Logger.Info("serving", "host", n.Worker.Host, "services", options.Config.Services, "api", url)
	ready(url)

	select {
	case <-ctx.Done():
	case <-n.life.Done():
	}
	unlink()
	return n.stop()
}
