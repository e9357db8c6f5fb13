// Package natstest gives a test real NATS servers on loopback, each a process
// that reads a config file and can be killed, paused and cut off.
package natstest

import (
	"fmt"
	"strings"
	"testing"
)

// The login of [OneAccount].
const (
	User     = "synvault"
	Password = "synvault-test-password"
)

// OneAccount is config under which one user may do everything.
const OneAccount = `accounts { SYNVAULT { jetstream: enabled, users: [{user: "` + User + `", password: "` + Password + `"}] } }`

// Cluster is one server, or several that replicate.
type Cluster struct {
	Servers []*Server
}

// Start runs servers until the test ends, and returns once JetStream is ready.
// The config text, such as accounts and TLS, is added to each server's file.
func Start(t testing.TB, size int, config string) *Cluster {
	t.Helper()
	c := &Cluster{}
	for i := range size {
		c.Servers = append(c.Servers, newServer(t, fmt.Sprintf("nats%d", i+1)))
	}
	for _, from := range c.Servers {
		for _, to := range c.Servers {
			if from != to {
				from.routeTo(to)
			}
		}
	}
	for _, server := range c.Servers {
		server.configure(config)
		server.Start()
	}
	c.AwaitReady()
	return c
}

// AwaitReady returns once every server has caught up with a JetStream leader.
func (c *Cluster) AwaitReady() {
	for _, server := range c.Servers {
		server.ask(awaitReady)
	}
}

// Reload replaces the config text, and returns once every server has applied it.
func (c *Cluster) Reload(config string) {
	for _, server := range c.Servers {
		server.configure(config)
		server.ask(reload)
	}
}

// URL lists the servers for a client.
func (c *Cluster) URL() string {
	return c.urls(func(s *Server) string { return s.Address })
}

// URLThrough lists the servers for a client that is to reach them over a link.
func (c *Cluster) URLThrough(link *Link) string {
	return c.urls(func(s *Server) string { return relay(s.t, s.Address, link) })
}

func (c *Cluster) urls(address func(*Server) string) string {
	var urls []string
	for _, server := range c.Servers {
		urls = append(urls, "nats://"+address(server))
	}
	return strings.Join(urls, ",")
}

// BusConfig returns synvault's [bus] section for the login of [OneAccount].
func (c *Cluster) BusConfig(url string) string {
	return fmt.Sprintf("[bus]\nurl = %q\nuser = %q\npassword = %q\nreplicas = %d", url, User, Password, len(c.Servers))
}
