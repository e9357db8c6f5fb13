package bus

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/synvault/synvault/pkg/events"
)

// trustedAccount holds the streams. Only the trusted services log in to it.
const trustedAccount = "SYNVAULT"

// APIPrefix is where a login finds its part of the JetStream API. At the usual
// place the server answers that the login's own account has no JetStream.
const APIPrefix = "synvault.api"

// Accounts returns the accounts block of a NATS server's config. password is the
// trusted user's as that config spells it: quoted, or a variable.
//
// Each login gets an account of its own that imports only what is its own.
// Permissions within one account would not do: the subject that a client names
// for a reply gets past them. Through a service import, a reply can go only back.
func Accounts(user, password string, logins []events.Login) string {
	var text strings.Builder
	fmt.Fprintf(&text, "accounts {\n  %s {\n    jetstream: enabled\n    users: [{user: %q, password: %s}]\n    exports: [\n", trustedAccount, user, password)
	if len(logins) > 0 {
		services, streams := imports(events.Login{Kind: events.HostLogin, Name: "*"}, "*")
		_, republished := imports(events.Login{Kind: events.ReaderLogin}, "*")
		for _, subject := range append(services, events.RunCommandSubject) {
			fmt.Fprintf(&text, "      {service: %q, response_type: %s}\n", subject, responseType(subject))
		}
		for _, subject := range append(streams, republished...) {
			fmt.Fprintf(&text, "      {stream: %q}\n", subject)
		}
	}
	text.WriteString("    ]\n  }\n")

	for _, login := range logins {
		fmt.Fprintf(&text, "  %q {\n    users: [{nkey: %q}]\n    imports: [\n", trustedAccount+"-"+ConsumerName(login), login.NKey)
		services, streams := imports(login, ConsumerName(login))
		for _, subject := range services {
			local := strings.Replace(subject, "$JS.API", APIPrefix, 1)
			fmt.Fprintf(&text, "      {service: {account: %s, subject: %q}, to: %q}\n", trustedAccount, subject, local)
		}
		for _, subject := range streams {
			fmt.Fprintf(&text, "      {stream: {account: %s, subject: %q}}\n", trustedAccount, subject)
		}
		text.WriteString("    ]\n  }\n")
	}
	text.WriteString("}\n")
	return text.String()
}

// imports lists what a login may publish and what it may subscribe to. It can
// read through its own consumer, and make none: a consumer of its own design
// could deliver to any subject.
func imports(login events.Login, consumer string) (services, streams []string) {
	own := LogStream + "." + consumer
	services = []string{
		"$JS.API.CONSUMER.INFO." + own,
		"$JS.API.CONSUMER.RESET." + own,
		"$JS.API.CONSUMER.MSG.NEXT." + own,
		// The two forms of an acknowledgement. The "_" is the absent domain; as
		// a wildcard it would also match the first form for another consumer.
		"$JS.ACK." + own + ".*.*.*.*.*",
		"$JS.ACK._.*." + own + ".>",
	}
	if host := login.Name; login.Kind == events.HostLogin {
		services = append(services, reportPrefix+host, "segment."+host+".>", "heartbeat."+host+".*", "progress."+host+".*")
		return services, []string{receiptSubject(events.Host(host), "*")}
	}
	if login.MayRun {
		services = append(services, events.RunCommandSubject)
	}
	for _, subject := range events.Subjects() {
		streams = append(streams, strings.TrimSuffix(subject, ".*.*"))
	}
	return services, streams
}

func responseType(subject string) string {
	if strings.Contains(subject, ".MSG.NEXT.") {
		return "stream"
	}
	return "singleton"
}

// ConsumerName returns the durable consumer through which a login reads the log.
func ConsumerName(login events.Login) string { return string(login.Owner()) }

// Admit makes the bus match the logins: each has its consumer, and those that
// were revoked have none. An embedded server also gets their accounts.
func (b *Bus) Admit(ctx context.Context, valid, revoked []events.Login) error {
	var failures []error
	for _, login := range revoked {
		if err := b.js.DeleteConsumer(ctx, LogStream, ConsumerName(login)); !errors.Is(err, jetstream.ErrConsumerNotFound) {
			failures = append(failures, err)
		}
	}
	for _, login := range valid {
		consumer := jetstream.ConsumerConfig{Durable: ConsumerName(login), AckPolicy: jetstream.AckExplicitPolicy}
		if login.Kind == events.HostLogin {
			consumer.FilterSubject, consumer.AckPolicy, consumer.AckWait = hostLog(events.Host(login.Name)), jetstream.AckAllPolicy, requestLimit
		}
		_, err := b.js.CreateOrUpdateConsumer(ctx, LogStream, consumer)
		failures = append(failures, err)
	}
	if b.server != nil && !slices.Equal(b.server.logins, valid) {
		failures = append(failures, b.server.admit(valid))
	}
	return errors.Join(failures...)
}
