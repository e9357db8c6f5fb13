// Command subscriber prints each new restore point. It is durable: after a
// restart it goes on from the last event that it acknowledged.
//
//	go run ./examples/subscriber $(synvault events login audit) audit
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/synvault/synvault/pkg/events"
)

var (
	server = flag.String("server", nats.DefaultURL, "NATS server")
	prefix = flag.String("js-api-prefix", "synvault.api", "where the login finds JetStream")
	nkey   = flag.String("nkey", "", "the login's key file")
	ca     = flag.String("tlsca", "", "certificate that vouches for the server")
)

func main() {
	flag.Parse()
	log.Fatal(subscribe(context.Background(), "reader-"+flag.Arg(0)))
}

func subscribe(ctx context.Context, name string) error {
	login, err := nats.NkeyOptionFromSeed(*nkey)
	if err != nil {
		return err
	}
	options := []nats.Option{login, nats.MaxReconnects(-1)}
	if *ca != "" {
		options = append(options, nats.RootCAs(*ca))
	}
	conn, err := nats.Connect(*server, options...)
	if err != nil {
		return err
	}
	defer conn.Close()
	js, err := jetstream.NewWithAPIPrefix(conn, *prefix)
	if err != nil {
		return err
	}
	consumer, err := js.Consumer(ctx, "SYNVAULT_LOG", name)
	if err != nil {
		return err
	}

	for {
		message, err := consumer.Next()
		if errors.Is(err, nats.ErrTimeout) {
			continue
		} else if err != nil {
			return err
		}
		var event events.Event
		if err := json.Unmarshal(message.Data(), &event); err != nil {
			log.Printf("passing over %s: %v", message.Subject(), err)
		}
		// Acknowledge after the effect. An event may then come twice, but none is missed.
		if committed, ok := event.Payload.(events.ManifestCommitted); ok {
			fmt.Printf("%s %s %d bytes\n", committed.Point.ID, committed.Point.Source, committed.Replica.Bytes)
		}
		if err := message.DoubleAck(ctx); err != nil {
			return err
		}
	}
}
