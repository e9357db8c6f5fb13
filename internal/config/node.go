package config

import (
	"errors"
	"net/url"
	"path/filepath"
	"strings"
)

// Protocol is the way in which a partition is reached.
type Protocol string

// The protocols.
const (
	ProtocolHTTP Protocol = "rqlite's HTTP API"
	ProtocolNode Protocol = "rqlite's node-to-node port"
	ProtocolFile Protocol = "a SQLite file"
)

// SchemeZenBPM is the node-to-node port as a ZenBPM node shares it out among
// its partitions.
const SchemeZenBPM = "zenbpm"

var protocols = map[string]Protocol{
	"http": ProtocolHTTP, "https": ProtocolHTTP,
	"raft": ProtocolNode, SchemeZenBPM: ProtocolNode,
	"sqlite": ProtocolFile,
}

// Node is the address of one node of a partition. It may hold a password.
type Node string

// URL parses the address. Its errors do not repeat the password.
func (n Node) URL() (*url.URL, error) {
	address, err := url.Parse(string(n))
	if err != nil {
		return nil, errors.New("the address is not a URL (in a password or path, write % / ? # as %25 %2F %3F %23)")
	}
	switch protocol, known := protocols[address.Scheme]; {
	case !known:
		return nil, errors.New("the address must start with http://, https://, raft://, zenbpm:// or sqlite://")
	case address.RawQuery != "" || address.Fragment != "" || protocol != ProtocolFile && strings.Contains(address.Path, "@"):
		return nil, errors.New("the address takes no query (in a password or path, write / ? # as %2F %3F %23)")
	case protocol == ProtocolFile && (address.Host != "" || !filepath.IsAbs(address.Path)):
		return nil, errors.New("a file's path must be absolute, as in sqlite:///var/lib/orders/1.db")
	case protocol != ProtocolFile && address.Hostname() == "":
		return nil, errors.New("the address names no host")
	case protocol == ProtocolNode && address.Port() == "":
		return nil, errors.New("the address names no port")
	}
	return address, nil
}

// ProtocolOf returns the protocol of an address that [Node.URL] gave.
func ProtocolOf(address *url.URL) Protocol { return protocols[address.Scheme] }
