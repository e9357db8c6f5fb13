package events

// LoginKind says who holds a login to the bus.
type LoginKind string

// The kinds of login.
const (
	// HostLogin reads one host's events and reports on that host's tasks.
	HostLogin LoginKind = "host"
	// ReaderLogin reads the whole log.
	ReaderLogin LoginKind = "reader"
)

// Login lets something that is not trusted onto the bus, in an account of its own.
type Login struct {
	Kind LoginKind `json:"kind"`
	// Name is the host's, or any that the operator gave a reader.
	Name string `json:"name"`
	// NKey is the public half of the login's key.
	NKey string `json:"nkey"`
	// MayRun lets a reader publish a [RunCommand].
	MayRun bool `json:"may_run,omitempty"`
}

// Owner returns the owner of the login's events.
func (l Login) Owner() Owner { return Owner(string(l.Kind) + "-" + l.Name) }

// Owner returns the owner of the events that are about the host itself.
func (h Host) Owner() Owner { return Login{Kind: HostLogin, Name: string(h)}.Owner() }

// LoginIssued records a new login.
type LoginIssued struct {
	Login Login `json:"login"`
}

// LoginRevoked records that a login is void.
type LoginRevoked struct {
	Login Login `json:"login"`
}

// HostDrained stops a host from taking new work, or lets it again.
type HostDrained struct {
	Host    Host `json:"host"`
	Drained bool `json:"drained"`
}

func (LoginIssued) Kind() Kind  { return "login.issued" }
func (LoginRevoked) Kind() Kind { return "login.revoked" }

func (p HostDrained) Kind() Kind {
	if p.Drained {
		return "host.drained"
	}
	return "host.resumed"
}

func init() {
	register(LoginIssued{})
	register(LoginRevoked{})
	register(HostDrained{Drained: true}, HostDrained{})
}
