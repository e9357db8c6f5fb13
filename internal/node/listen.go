package node

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"sync"
	"time"

	"github.com/synvault/synvault/internal/api"
)

// The API's sockets in the state directory: a server's, and that of a command
// which is running the services for itself.
const (
	serverSocket  = "server.sock"
	commandSocket = "command.sock"
)

const headerLimit = 10 * time.Second

// serveHTTP serves the API on a listener for the node's life.
func (n *node) serveHTTP(listener net.Listener) {
	server := &http.Server{
		Handler:           n.handler,
		ReadHeaderTimeout: headerLimit,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(n.Logger.Handler(), slog.LevelWarn),
		BaseContext:       func(net.Listener) context.Context { return n.life },
		Protocols:         new(http.Protocols),
	}
	// gRPC needs HTTP/2, with or without TLS.
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetHTTP2(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	n.run(func(ctx context.Context) error {
		defer context.AfterFunc(ctx, func() { _ = server.Close() })() // Serve reports what matters
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return fmt.Errorf("serve the API: %w", err)
		}
		return nil
	})
}

// listenTCP serves the API at the configured address and returns its URL.
func (n *node) listenTCP() (string, error) {
	settings, scheme := n.Config.API, "http"
	listener, err := net.Listen("tcp", settings.Listen)
	if err != nil {
		return "", fmt.Errorf("%w; choose another address with --listen", err)
	}
	if settings.TLSCert != "" {
		certificate, err := tls.LoadX509KeyPair(settings.TLSCert, settings.TLSKey)
		if err != nil {
			return "", errors.Join(fmt.Errorf("api.tls_cert: %w", err), listener.Close())
		}
		scheme = "https"
		listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2", "http/1.1"}})
	}
	n.serveHTTP(listener)
	return scheme + "://" + listener.Addr().String(), nil
}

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

// memoryListener connects a command to the API of its own process.
type memoryListener struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func (n *node) listenInMemory() (*api.Client, error) {
	listener := &memoryListener{conns: make(chan net.Conn), closed: make(chan struct{})}
	n.serveHTTP(listener)
	return n.Dir.client(func() (net.Conn, error) {
		ours, theirs := net.Pipe()
		select {
		case listener.conns <- theirs:
			return ours, nil
		case <-listener.closed:
			return nil, net.ErrClosed
		}
	})
}

func (l *memoryListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *memoryListener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (l *memoryListener) Addr() net.Addr { return &net.UnixAddr{Net: "memory"} }
