package node

import (
	"net"
	"sync"

	"github.com/synvault/synvault/internal/api"
)

// memoryListener connects a command to the API of its own process.
type memoryListener struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func (n *node) listenInMemory() (*api.Client, error) {
	listener := &memoryListener{conns: make(chan net.Conn), closed: make(chan struct{})}
	n.serveHTTP(listener)
	return n.Dir.client(func() (net.Conn, error) {
		ours, theirs := net.Pipe()
		select {
		case listener.conns <- theirs:
			return ours, nil
		case <-listener.closed:
			return nil, net.ErrClosed
		}
	})
}

func (l *memoryListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *memoryListener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (l *memoryListener) Addr() net.Addr { return &net.UnixAddr{Net: "memory"} }
