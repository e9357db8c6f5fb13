package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
)

// Bus is the [bus] section. With no URL, the process embeds a NATS server.
type Bus struct {
	// Listen lets other processes join the embedded server, and Advertise is the
	// URL by which new hosts reach it.
	Listen    string `toml:"listen"`
	Advertise string `toml:"advertise"`
	// URL lists the servers to join, separated by commas.
	URL      string `toml:"url"`
	Replicas int    `toml:"replicas"`
	// MonitorURL is a server's monitoring port, at which its settings are checked.
	MonitorURL string `toml:"monitor_url"`

	// User and Password are the login of the trusted services.
	User     string `toml:"user"`
	Password string `toml:"password"`
	// NKey is the seed of a host's own login, from `host add`.
	NKey string `toml:"nkey"`

	// TLSCert and TLSKey are the embedded server's files, or else the client's.
	TLSCert string `toml:"tls_cert"`
	TLSKey  string `toml:"tls_key"`
	// TLSCA is the file, and CA the PEM text, of what signed the server's
	// certificate, if the system does not trust that already.
	TLSCA string `toml:"tls_ca"`
	CA    string `toml:"ca"`
}

func defaultBus() Bus { return Bus{Replicas: 1, User: "synvault"} }

func (b Bus) validate() error {
	host, _, err := net.SplitHostPort(b.Listen)
	address, _ := netip.ParseAddr(host) // a name is not loopback
	return errors.Join(
		must(b.Listen == "" || b.URL == "", "listen is for the embedded server and url for another; set one"),
		must(b.Listen == "" || err == nil, `listen must be like "0.0.0.0:4222"`),
		must(b.Listen == "" || address.IsLoopback() || b.TLSCert != "", "listen needs tls_cert and tls_key, unless it is on loopback"),
		must((b.TLSCert == "") == (b.TLSKey == ""), "tls_cert and tls_key go together"),
		must(b.NKey == "" || b.URL != "" && b.Password == "", "nkey needs a url, and goes without a password"),
		must(b.Replicas == 1 || b.URL != "" && b.Replicas > 1, "replicas must be 1, or more with a url"),
	)
}

// Authority returns the PEM text of TLSCA and CA.
func (b Bus) Authority() (string, error) {
	if b.TLSCA == "" {
		return b.CA, nil
	}
	text, err := os.ReadFile(b.TLSCA)
	if err != nil {
		return "", fmt.Errorf("bus.tls_ca: %w", err)
	}
	return string(text) + b.CA, nil
}
