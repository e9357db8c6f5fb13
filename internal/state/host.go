package state

import (
	"time"

	"github.com/synvault/synvault/pkg/events"
)

// Login is a login to the bus, or what is left of one that was revoked.
type Login struct {
	events.Login
	IssuedAt time.Time
	Revoked  bool `json:",omitempty"`
}

const (
	logins table[Login]       = "login/"
	drains table[events.Host] = "drain/"
)

// Logins lists the logins, the revoked ones too.
func (s State) Logins() []Login { return logins.list(s, "") }

// ValidLogins lists the logins that the bus should accept.
func (s State) ValidLogins() []events.Login {
	var valid []events.Login
	for _, login := range s.Logins() {
		if !login.Revoked {
			valid = append(valid, login.Login)
		}
	}
	return valid
}

// Revoked reports whether a host has been shut out.
func (s State) Revoked(host events.Host) bool {
	login, _ := logins.get(s, string(host.Owner()))
	return login.Revoked
}

// Drained reports whether a host is to take no new work.
func (s State) Drained(host events.Host) bool {
	_, drained := drains.get(s, string(host))
	return drained
}

// DrainedHosts lists the hosts that are to take no new work.
func (s State) DrainedHosts() []events.Host { return drains.list(s, "") }

func (s State) drain(p events.HostDrained) {
	if p.Drained {
		drains.put(s, string(p.Host), p.Host)
	} else {
		drains.delete(s, string(p.Host))
	}
}

// maxLoginName leaves room for a prefix in a subject's token.
const maxLoginName = 56

func checkLoginName(name string) error {
	if !events.Host(name).Valid() || len(name) > maxLoginName {
		return events.Errorf(events.CodeInvalid,
			`%q cannot name a host or a login: use up to %d ASCII letters, digits, "_" and "-", other than "any"`, name, maxLoginName)
	}
	return nil
}

// IssueLogin adds a login.
type IssueLogin events.LoginIssued

func (c IssueLogin) decide(s State, _ time.Time) (*events.Event, error) {
	if err := checkLoginName(c.Login.Name); err != nil {
		return nil, err
	}
	for _, other := range s.Logins() {
		switch {
		case other.NKey == c.Login.NKey:
			return refuse(events.CodeNameTaken, "that key has been used for another login")
		case other.Owner() == c.Login.Owner() && !other.Revoked:
			return refuse(events.CodeNameTaken, "%s %s already has a login; revoke that first to replace it", other.Kind, other.Name)
		}
	}
	return emit(events.AnyHost, c.Login.Owner(), events.LoginIssued(c))
}

// RevokeLogin voids a login.
type RevokeLogin struct {
	Kind events.LoginKind
	Name string
}

func (c RevokeLogin) decide(s State, _ time.Time) (*events.Event, error) {
	login, found := logins.get(s, string(events.Login{Kind: c.Kind, Name: c.Name}.Owner()))
	if !found {
		return refuse(events.CodeHostNotFound, "no login was issued to %s %q", c.Kind, c.Name)
	}
	if login.Revoked {
		return done()
	}
	return emit(events.AnyHost, login.Owner(), events.LoginRevoked{Login: login.Login})
}

// DrainHost stops a host from taking new work, or lets it again.
type DrainHost events.HostDrained

func (c DrainHost) decide(s State, _ time.Time) (*events.Event, error) {
	if err := checkLoginName(string(c.Host)); err != nil || s.Drained(c.Host) == c.Drained {
		return nil, err
	}
	return emit(c.Host, c.Host.Owner(), events.HostDrained(c))
}

// checkTakesWork refuses a transfer for a host that is drained or shut out.
func (s State) checkTakesWork(host events.Host) error {
	switch {
	case s.Drained(host):
		return events.Errorf(events.CodeInUse, "host %s is drained; `synvault host drain %s --undo` lets it work again", host, host)
	case s.Revoked(host):
		return events.Errorf(events.CodeInUse, "host %s has been revoked", host)
	}
	return nil
}

// InspectSource asks a host about its sources.
type InspectSource events.InspectRequested

func (c InspectSource) decide(State, time.Time) (*events.Event, error) {
	if err := checkLoginName(string(c.Source.Host)); err != nil {
		return nil, err
	}
	return emit(c.Source.Host, c.Source.Host.Owner(), events.InspectRequested(c))
}
