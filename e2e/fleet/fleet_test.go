// Package fleet_test runs several synvault processes as one installation.
package fleet_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/big"
	"net"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"
	"github.com/stretchr/testify/require"

	"github.com/synvault/synvault/e2e/harness"
	"github.com/synvault/synvault/internal/app"
	"github.com/synvault/synvault/internal/bus"
	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/loopbacktest"
)

const password = "trusted-password"

// central is a machine whose embedded NATS server others can join.
type central struct {
	*harness.Host
	url string
}

// newCentral takes more config for [bus], and then whole sections.
func newCentral(t *testing.T, more ...string) central {
	t.Helper()
	c := central{Host: harness.New(t, `host = "central"`)}
	c.open(more...)
	return c
}

// open lets other machines join.
func (c *central) open(more ...string) { c.openWith(c.Path("staging"), more...) }

func (c *central) openWith(staging string, more ...string) {
	address := loopbacktest.Address(c.T)
	c.url = "nats://" + address
	c.Configure(fmt.Sprintf("[staging]\nlocation = %q\n[bus]\nlisten = %q\npassword = %q", staging, address, password))
	for _, text := range more {
		c.Configure(text)
	}
}

// addHost returns a machine whose whole config is what `host add` wrote.
func addHost(on *harness.Host, name string, flags ...string) *harness.Host {
	on.T.Helper()
	host := harness.New(on.T)
	on.Run(append([]string{"host", "add", name, "--output", host.ConfigFile()}, flags...)...)
	return host
}

// join starts a host and waits until the catalog has heard from it.
func join(on, host *harness.Host) *harness.Server {
	on.T.Helper()
	settings := load(host)
	harness.Wait(on.T, "the bus to know the login", func() bool {
		conn, err := dial(settings.Bus)
		conn.Close()
		return err == nil
	})
	server := host.Serve()
	harness.Wait(on.T, "the host's heartbeat", func() bool {
		return slices.ContainsFunc(on.JSON[[]app.Host]("host", "list"), func(h app.Host) bool {
			return h.Name == settings.Host && len(h.Services) > 0
		})
	})
	return server
}

func load(host *harness.Host) config.Config {
	settings, err := config.Load(host.ConfigFile())
	require.NoError(host.T, err)
	return settings
}

// dial connects with a host's own login.
func dial(settings config.Bus) (*nats.Conn, error) {
	key, err := nkeys.FromSeed([]byte(settings.NKey))
	if err != nil {
		return nil, err
	}
	public, _ := key.PublicKey()
	options := []nats.Option{nats.Nkey(public, key.Sign), nats.NoReconnect()}
	if settings.CA != "" {
		options = append(options, nats.ClientTLSConfig(nil, func() (*x509.CertPool, error) { return pool(settings.CA), nil }))
	}
	return nats.Connect(settings.URL, options...)
}

func pool(certificate string) *x509.CertPool {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(certificate))
	return roots
}

// trusted connects as the central services do.
func (c central) trusted() (*nats.Conn, jetstream.JetStream) {
	conn, err := nats.Connect(c.url, nats.UserInfo("synvault", password))
	require.NoError(c.T, err)
	c.T.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	require.NoError(c.T, err)
	return conn, js
}

func logState(t testing.TB, js jetstream.JetStream) jetstream.StreamState {
	stream, err := js.Stream(t.Context(), bus.LogStream)
	require.NoError(t, err)
	return stream.CachedInfo().State
}

// certify writes a self-signed certificate for loopback, and returns it and its key.
func certify(t testing.TB) (certificateFile, keyFile string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)

	dir := t.TempDir()
	certificateFile, keyFile = filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	require.NoError(t, os.WriteFile(certificateFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o600))
	require.NoError(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600))
	return certificateFile, keyFile
}
