package natstest

import (
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Link is a stretch of network that a test can cut. The zero Link is whole.
type Link struct {
	mu sync.Mutex
	// mended is nil unless the link is cut.
	mended chan struct{}
	conns  map[net.Conn]bool
}

// Cut holds back every byte, and tells neither end.
func (l *Link) Cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.mended == nil {
		l.mended = make(chan struct{})
	}
}

// Reset closes the connections, which loses what a cut was holding back.
func (l *Link) Reset() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for conn := range l.conns {
		_ = conn.Close()
	}
	l.conns = nil
}

// Mend ends a cut. What was held back arrives late.
func (l *Link) Mend() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.mended != nil {
		close(l.mended)
		l.mended = nil
	}
}

func (l *Link) carry(conns ...net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.conns == nil {
		l.conns = map[net.Conn]bool{}
	}
	for _, conn := range conns {
		l.conns[conn] = true
	}
}

func (l *Link) awaitWhole() {
	l.mu.Lock()
	mended := l.mended
	l.mu.Unlock()
	if mended != nil {
		<-mended
	}
}

// relay returns an address that leads to target over all the links.
func relay(t testing.TB, target string, links ...*Link) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() {
		_ = listener.Close()
		for _, link := range links {
			link.Reset()
			link.Mend()
		}
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", target)
			if err != nil {
				_ = near.Close()
				continue
			}
			for _, link := range links {
				link.carry(near, far)
			}
			go pump(near, far, links)
			go pump(far, near, links)
		}
	}()
	return listener.Addr().String()
}

func pump(to, from net.Conn, links []*Link) {
	defer to.Close()
	buffer := make([]byte, 32<<10)
	for {
		n, readErr := from.Read(buffer)
		for _, link := range links {
			link.awaitWhole()
		}
		if _, err := to.Write(buffer[:n]); err != nil || readErr != nil {
			return
		}
	}
}
