package node

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"

	"github.com/synvault/synvault/internal/api"
)

// The API's sockets in the state directory: a server's, and that of a command
// which is running the services for itself.
const (
	serverSocket  = "server.sock"
	commandSocket = "command.sock"
)

// atSocket calls use with an address for a socket in the directory. It goes
// through a descriptor because an address holds only 107 bytes.
func (d Dir) atSocket[T any](name string, use func(*net.UnixAddr) (T, error)) (result T, err error) {
	dir, err := os.Open(string(d))
	if err != nil {
		return result, err
	}
	defer dir.Close()
	return use(&net.UnixAddr{Net: "unix", Name: fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), name)})
}

// listenSocket serves the API in the state directory, until unlink is called.
func (n *node) listenSocket(name string) (unlink func(), err error) {
	for _, stale := range []string{serverSocket, commandSocket} {
		if err := os.Remove(n.Dir.Path(stale)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	listener, err := n.Dir.atSocket(name, func(address *net.UnixAddr) (*net.UnixListener, error) { return net.ListenUnix("unix", address) })
	if err != nil {
		return nil, fmt.Errorf("listen at %s: %w", n.Dir.Path(name), err)
	}
	listener.SetUnlinkOnClose(false)
	n.serveHTTP(listener)
	return func() { _ = os.Remove(n.Dir.Path(name)) }, nil // a stale socket only refuses
}

// dialSocket returns a client of a socket, or nil if nobody is listening there.
func (d Dir) dialSocket(name string) (*api.Client, error) {
	dial := func() (net.Conn, error) {
		return d.atSocket(name, func(address *net.UnixAddr) (net.Conn, error) { return net.Dial("unix", address.Name) })
	}
	probe, err := dial()
	if err != nil {
		return nil, nil //nolint:nilerr,nilnil // nobody is there
	}
	_ = probe.Close() // nothing was written
	return d.client(dial)
}

func (d Dir) client(dial func() (net.Conn, error)) (*api.Client, error) {
	token, err := d.read(tokenFile)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil // the process there runs no catalog, and will say so
	}
	return &api.Client{
		Server:    &url.URL{Scheme: "http", Host: "synvault"},
		Token:     token,
		Transport: &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return dial() }},
	}, err
}
