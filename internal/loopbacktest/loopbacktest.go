// Package loopbacktest gives each server of a test or a benchmark a loopback
// address of its own, so that nothing else takes its port while it is down.
package loopbacktest

import (
	"fmt"
	"math/rand/v2"
	"net"
	"testing"

	"github.com/stretchr/testify/require"
)

// Host returns one of the sixteen million loopback addresses, at random.
func Host() string {
	return fmt.Sprintf("127.%d.%d.%d", 1+rand.N(254), rand.N(256), 1+rand.N(254))
}

// FindAddress returns a new [Host] with a port that is free there.
func FindAddress() (string, error) {
	listener, err := net.Listen("tcp", Host()+":0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// Address is [FindAddress] for a test.
func Address(t testing.TB) string {
	t.Helper()
	address, err := FindAddress()
	require.NoError(t, err)
	return address
}
