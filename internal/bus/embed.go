package bus

import (
	"cmp"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"sync"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/synvault/synvault/internal/config"
)

func embed(settings config.Bus, dir string, logger *slog.Logger) (*server.Server, error) {
	options := &server.Options{
		ServerName: "synvault",
		JetStream:  true,
		StoreDir:   dir,
		// By default JetStream syncs every two minutes.
		SyncAlways: true,
		// By default these follow what is free at start, which may be nothing.
		JetStreamMaxMemory: 1 << 40,
		JetStreamMaxStore:  1 << 50,
		MaxPayload:         maxPayload,
		DontListen:         settings.Listen == "",
		Username:           settings.User,
		Password:           settings.Password,
		NoSigs:             true,
	}
	if settings.Listen != "" {
		host, port, err := net.SplitHostPort(settings.Listen)
		if err == nil {
			options.Host = host
			options.Port, err = strconv.Atoi(port)
		}
		if err != nil {
			return nil, fmt.Errorf("bus.listen: %w", err)
		}
	}

	embedded, err := server.NewServer(options)
	if err != nil {
		return nil, fmt.Errorf("set up NATS: %w", err)
	}
	output := &serverLogger{logger: logger}
	embedded.SetLogger(output, false, false)
	embedded.Start()
	if output.failure() != "" || !embedded.ReadyForConnections(requestLimit) {
		embedded.Shutdown()
		return nil, fmt.Errorf("start NATS: %s", cmp.Or(output.failure(), "it did not become ready"))
	}
	return embedded, nil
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
