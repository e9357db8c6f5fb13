package stall

import (
	"context"
	"net"
	"time"
)

// Dialer makes connections that fail once no byte has moved either way for as
// long as Silence, however long their transfers take.
type Dialer struct {
	Connect, Silence time.Duration
}

// DialContext is [net.Dialer.DialContext].
func (d Dialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: d.Connect}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return watchedConn{conn, d.Silence}, nil
}

type watchedConn struct {
	net.Conn
	silence time.Duration
}

func (c watchedConn) Read(p []byte) (int, error) {
	c.extend()
	return c.Conn.Read(p)
}

func (c watchedConn) Write(p []byte) (int, error) {
	c.extend()
	return c.Conn.Write(p)
}

func (c watchedConn) extend() {
	_ = c.SetDeadline(time.Now().Add(c.silence)) // fails only when closed, as the next call will
}
