// Package loopbacktest gives the servers of tests and benchmarks addresses that
// nothing else takes while they are down.
package loopbacktest

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// claims keeps the sockets open until the process ends.
var claims sync.Map

// ClaimAddress returns an address on 127.0.0.1 that is free for TCP. Its port is
// below those that the kernel hands out, and other callers find it taken for UDP.
func ClaimAddress() (address string, err error) {
	for range 100 {
		address = fmt.Sprintf("127.0.0.1:%d", 20000+rand.IntN(12000))
		var claim net.PacketConn
		if claim, err = net.ListenPacket("udp", address); err != nil {
			continue
		}
		claims.Store(address, claim)
		var probe net.Listener
		if probe, err = net.Listen("tcp", address); err == nil {
			return address, probe.Close()
		}
	}
	return "", fmt.Errorf("find a free port: %w", err)
}

// Address is [ClaimAddress] for a test.
func Address(t testing.TB) string {
	t.Helper()
	address, err := ClaimAddress()
	require.NoError(t, err)
	return address
}
