package bus

import (
	"cmp"
	"fmt"
	"log/slog"
	"sync"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/pkg/events"
)

// embedded is a NATS server inside the process.
type embedded struct {
	*server.Server
	settings config.Bus
	dir      string
	logins   []events.Login
}

func embed(settings config.Bus, dir string, logger *slog.Logger) (*embedded, error) {
	e := &embedded{settings: settings, dir: dir}
	options, err := e.options(nil)
	if err == nil {
		e.Server, err = server.NewServer(options)
	}
	if err != nil {
		return nil, fmt.Errorf("set up NATS: %w", err)
	}
	output := &serverLogger{logger: logger}
	e.SetLogger(output, false, false)
	e.Start()
	if output.failure() != "" || !e.ReadyForConnections(requestLimit) {
		e.Shutdown()
		return nil, fmt.Errorf("start NATS: %s", cmp.Or(output.failure(), "it did not become ready"))
	}
	return e, nil
}

func (e *embedded) stop() {
	if e.settings.Listen == "" {
		// Shutdown would give consumers 50 ms to hear of it, and there are none left.
		_ = e.ShutdownJetStream() // it never fails
	}
	e.Shutdown()
	e.WaitForShutdown()
}

// options takes the accounts from the text that an outside server is given.
func (e *embedded) options(logins []events.Login) (*server.Options, error) {
	text := Accounts("user", `"password"`, logins)
	if e.settings.Listen != "" {
		text += fmt.Sprintf("listen: %q\n", e.settings.Listen)
	}
	options := &server.Options{}
	err := options.ProcessConfigString(text)
	if err != nil {
		return nil, err
	}
	options.Users[0].Username, options.Users[0].Password = e.settings.User, e.settings.Password
	options.ServerName, options.NoSigs, options.DontListen = "synvault", true, e.settings.Listen == ""
	options.JetStream, options.StoreDir, options.MaxPayload = true, e.dir, maxPayload
	// By default JetStream syncs every two minutes.
	options.SyncAlways = true
	// By default these follow what is free at start, which may be nothing.
	options.JetStreamMaxMemory, options.JetStreamMaxStore = 1<<40, 1<<50
	if e.settings.Listen != "" && e.settings.TLSCert != "" {
		options.TLSConfig, err = server.GenTLSConfig(&server.TLSConfigOpts{CertFile: e.settings.TLSCert, KeyFile: e.settings.TLSKey})
	}
	return options, err
}

// admit gives the logins their accounts, and disconnects whoever has lost theirs.
func (e *embedded) admit(logins []events.Login) error {
	// The server connects a new account's imports only at the reload after.
	for range 2 {
		options, err := e.options(logins)
		if err == nil {
			err = e.ReloadOptions(options)
		}
		if err != nil {
			return fmt.Errorf("reload NATS: %w", err)
		}
	}
	e.logins = logins
	return nil
}

// serverLogger passes on the server's complaints, and keeps the one that stopped it.
type serverLogger struct {
	logger *slog.Logger
	mu     sync.Mutex
	fatal  string
}

func (l *serverLogger) Noticef(string, ...any) {}
func (l *serverLogger) Debugf(string, ...any)  {}
func (l *serverLogger) Tracef(string, ...any)  {}

func (l *serverLogger) Warnf(format string, args ...any) {
	l.logger.Debug("nats: " + fmt.Sprintf(format, args...))
}

func (l *serverLogger) Errorf(format string, args ...any) {
	l.logger.Warn("nats: " + fmt.Sprintf(format, args...))
}

func (l *serverLogger) Fatalf(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.fatal = fmt.Sprintf(format, args...)
}

func (l *serverLogger) failure() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.fatal
}
