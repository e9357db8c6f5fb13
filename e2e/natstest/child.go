package natstest

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/synvault/synvault/e2e/harness"
)

// configVariable makes a test binary a NATS server with that config file.
const configVariable = "NATSTEST_CONFIG"

// A server reads requests from its standard input, and answers each with a line.
const (
	awaitReady = "await-ready"
	reload     = "reload"
	done       = "done"
)

func init() { //nolint:gochecknoinits // so that no user of the package needs a TestMain
	if file := os.Getenv(configVariable); file != "" {
		answer(serve(file))
		os.Exit(0)
	}
}

func serve(file string) error {
	options, err := server.ProcessConfigFile(file)
	if err != nil {
		return err
	}
	nats, err := server.NewServer(options)
	if err != nil {
		return err
	}
	nats.ConfigureLogger()
	nats.Start()
	for requests := bufio.NewScanner(os.Stdin); requests.Scan(); {
		if requests.Text() == reload {
			answer(nats.Reload())
		} else {
			answer(ready(nats))
		}
	}
	return nil
}

func ready(nats *server.Server) error {
	for deadline := time.Now().Add(harness.Patience); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if nats.ReadyForConnections(time.Second) && nats.JetStreamIsCurrent() {
			return nil
		}
	}
	return errors.New("JetStream did not become ready")
}

func answer(err error) {
	line := done
	if err != nil {
		line = strings.ReplaceAll(err.Error(), "\n", "; ")
	}
	_, _ = fmt.Fprintln(os.Stdout, line) // the test may be over
}
