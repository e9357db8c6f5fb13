package node

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"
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
