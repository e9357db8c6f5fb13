// Package hypervisor is a client of this host's libvirt whose calls have
// deadlines and can be cancelled.
package hypervisor

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/digitalocean/go-libvirt"
	"github.com/digitalocean/go-libvirt/socket/dialers"

	"github.com/synvault/synvault/pkg/events"
)

// callLimit is generous, because libvirt makes a call wait up to 30 seconds
// for its turn at a domain, and probes QEMU when it is first asked about it.
const callLimit = 2 * time.Minute

// ErrNoDomain marks a VM that libvirt does not know.
var ErrNoDomain = errors.New("no such VM")

// Client connects for each call, so a restart of libvirt costs it nothing.
type Client struct {
	Socket string
}

// call gives use a connection that is closed when ctx or the limit ends, which
// is the only way to interrupt a libvirt call.
func (c Client) call(ctx context.Context, limit time.Duration, use func(*libvirt.Libvirt) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, events.Errorf(events.CodeStalled, "libvirt did not answer within %s", limit))
	defer cancel()

	conn, err := new(net.Dialer).DialContext(ctx, "unix", c.Socket)
	if err != nil {
		return events.Errorf(events.CodeUnavailable, "cannot reach libvirt; start it, or set socket under [libvirt] in the config file: %w", err)
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })

	session := libvirt.NewWithDialer(dialers.NewAlreadyConnected(conn))
	if err = session.ConnectToURI(libvirt.QEMUSystem); err == nil {
		err = use(session)
		_ = session.Disconnect() // only spares libvirt's log a complaint
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case libvirt.IsNotFound(err):
		return ErrNoDomain
	}
	return err
}
