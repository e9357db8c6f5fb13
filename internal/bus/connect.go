package bus

import (
	"cmp"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"log/slog"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"

	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/pkg/events"
)

// Bus is a connection to NATS.
type Bus struct {
	conn     *nats.Conn
	js       jetstream.JetStream
	settings config.Bus
	logger   *slog.Logger
	// server is nil unless it is embedded.
	server *embedded
}

// Open joins the servers that the settings name or, if they name none, starts
// one that keeps its data in dir. The caller must hold the lock on dir.
func Open(settings config.Bus, dir string, logger *slog.Logger) (b *Bus, err error) {
	b = &Bus{settings: settings, logger: logger}
	var options []nats.Option
	if settings.URL == "" {
		// With no password set, no other process can log in as trusted.
		settings.Password = cmp.Or(settings.Password, rand.Text())
		b.server, err = embed(settings, dir, logger)
		options = []nats.Option{nats.InProcessServer(b.server), nats.UserInfo(settings.User, settings.Password)}
	} else {
		options, err = joining(settings)
	}
	if err != nil {
		return nil, err
	}

	b.conn, err = nats.Connect(settings.URL, append(options,
		nats.Name("synvault"),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(retryPause),
		// A server that has just restarted may not know this login yet.
		nats.IgnoreAuthErrorAbort(),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { logger.Warn("bus", "error", err) }),
	)...)
	switch {
	case err != nil:
	case settings.NKey != "":
		b.js, err = jetstream.NewWithAPIPrefix(b.conn, APIPrefix)
	default:
		b.js, err = jetstream.New(b.conn)
	}
	if err != nil {
		b.Close()
		return nil, events.Errorf(events.CodeUnavailable, "connect to NATS: %w", err)
	}
	return b, nil
}

// joining returns the login and TLS options for outside servers.
func joining(settings config.Bus) (options []nats.Option, err error) {
	login := nats.UserInfo(settings.User, settings.Password)
	if settings.NKey != "" {
		var public string
		key, err := nkeys.FromSeed([]byte(settings.NKey))
		if err == nil {
			public, err = key.PublicKey()
		}
		if err != nil {
			return nil, errors.New("bus.nkey is not the key that `synvault host add` wrote")
		}
		login = nats.Nkey(public, key.Sign)
	}
	options = append(options, login)

	authority, err := settings.Authority()
	if authority != "" {
		roots := x509.NewCertPool()
		if !roots.AppendCertsFromPEM([]byte(authority)) {
			return nil, errors.New("bus.tls_ca or bus.ca holds no certificate")
		}
		options = append(options, nats.Secure(&tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}))
	}
	if settings.TLSCert != "" {
		options = append(options, nats.ClientCert(settings.TLSCert, settings.TLSKey))
	}
	return options, err
}

// Close disconnects, and stops the embedded server.
func (b *Bus) Close() {
	b.conn.Close()
	if b.server != nil {
		b.server.stop()
	}
}
