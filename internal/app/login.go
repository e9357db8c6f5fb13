package app

import (
	"cmp"
	"context"
	"net"
	"os"
	"slices"

	"github.com/nats-io/nkeys"

	"github.com/synvault/synvault/internal/bus"
	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// Login is a login to the bus, with what its holder needs to connect.
type Login struct {
	Kind      events.LoginKind `json:"kind" enum:"host,reader"`
	Name      string           `json:"name"`
	URL       string           `json:"url"`
	CA        string           `json:"ca,omitempty" doc:"The PEM certificate that vouches for the server"`
	APIPrefix string           `json:"jetstream_api_prefix"`
	Stream    string           `json:"stream"`
	Consumer  string           `json:"consumer" doc:"The durable consumer through which it reads the log"`
	Staging   string           `json:"staging,omitempty" doc:"For a host"`
	// External is set if the accounts are for the operator to install.
	External bool `json:"external" doc:"The NATS servers are not embedded, and need the new accounts file"`
}

// NewLogin is a login to issue. Its holder makes the key, and keeps the seed.
type NewLogin struct {
	Kind   events.LoginKind `json:"kind" enum:"host,reader"`
	Name   string           `json:"name"`
	NKey   string           `json:"nkey" doc:"A public user NKey"`
	MayRun bool             `json:"may_run,omitempty" doc:"Let a reader ask for runs"`
}

// IssueLoginInput is the input of [App.IssueLogin].
type IssueLoginInput struct{ Body NewLogin }

// IssueLogin lets a host or a reader onto the bus.
func (a *App) IssueLogin(ctx context.Context, input IssueLoginInput) (Login, error) {
	wanted := events.Login(input.Body)
	login, err := a.showLogin(wanted)
	switch {
	case err != nil:
		return Login{}, err
	case !nkeys.IsValidPublicUserKey(wanted.NKey):
		return Login{}, events.Errorf(events.CodeInvalid, "nkey is not a public user NKey")
	case login.URL == "":
		return Login{}, events.Errorf(events.CodeInvalid, "the bus takes no connections; set bus.listen in the server's config file")
	case wanted.Kind == events.HostLogin && login.Staging == "":
		return Login{}, events.Errorf(events.CodeInvalid,
			"staging is private to this machine; set staging.location in the server's config file to a bucket or a shared directory")
	}
	// A host's login speaks for all that bears its name.
	for _, heartbeat := range a.Pulse.Living() {
		if wanted.Owner() == heartbeat.Worker.Host.Owner() && slices.ContainsFunc(heartbeat.Services, events.Service.Trusted) {
			return Login{}, events.Errorf(events.CodeNameTaken, "%s already runs central services; it needs no login of its own", wanted.Name)
		}
	}
	return login, a.Log.Execute(ctx, state.IssueLogin{Login: wanted})
}

func (a *App) showLogin(login events.Login) (shown Login, err error) {
	settings := a.Config.Bus
	shown = Login{
		Kind: login.Kind, Name: login.Name, URL: cmp.Or(settings.Advertise, settings.URL),
		APIPrefix: bus.APIPrefix, Stream: bus.LogStream, Consumer: bus.ConsumerName(login), External: settings.URL != "",
	}
	if login.Kind == events.HostLogin {
		shown.Staging = a.Config.Staging.Location
	}
	if host, port, _ := net.SplitHostPort(settings.Listen); shown.URL == "" && port != "" {
		if host == "" || net.ParseIP(host).IsUnspecified() {
			if host, err = os.Hostname(); err != nil {
				return shown, err
			}
		}
		shown.URL = "nats://" + net.JoinHostPort(host, port)
		if settings.TLSCert != "" {
			shown.URL = "tls://" + net.JoinHostPort(host, port)
		}
	}
	shown.CA, err = settings.Authority()
	return shown, err
}

// LoginRef is the input of [App.RevokeLogin].
type LoginRef struct {
	Kind events.LoginKind `path:"kind" enum:"host,reader"`
	Name string           `path:"name"`
}

// RevokeLogin shuts a host or a reader out.
func (a *App) RevokeLogin(ctx context.Context, ref LoginRef) (Login, error) {
	if err := a.Log.Execute(ctx, state.RevokeLogin(ref)); err != nil {
		return Login{}, err
	}
	return a.showLogin(events.Login{Kind: ref.Kind, Name: ref.Name})
}

// Accounts is the part of a NATS server's config that synvault writes.
type Accounts struct {
	Config string `json:"config" doc:"It takes the trusted password from the variable SYNVAULT_BUS_PASSWORD"`
}

// GetAccounts returns the accounts for NATS servers that are not embedded.
func (a *App) GetAccounts(context.Context, None) (Accounts, error) {
	return Accounts{Config: bus.Accounts(a.Config.Bus.User, "$SYNVAULT_BUS_PASSWORD", a.Log.Read(state.State.ValidLogins))}, nil
}
