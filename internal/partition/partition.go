// Package partition reaches the databases of a cluster: rqlite over HTTP or
// over its node-to-node port, and plain SQLite files.
package partition

import (
	"context"
	"crypto/tls"
	"errors"
	"math"
	"net/url"
	"time"

	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/dbimage"
)

// Unlimited is the capacity of a partition that takes an image of any size.
const Unlimited = math.MaxInt64

// ErrMissing marks a partition that does not exist yet. It reads as an empty
// database, and a load creates it.
var ErrMissing = errors.New("there is no such database")

// Partition is one database, for the length of one backup or restore and for
// one goroutine at a time. If the database cannot be read for damage, errors
// wrap [dbimage.ErrDamaged]; a load still mends it.
type Partition interface {
	dbimage.Querier

	// Ready fails unless the partition has a leader that a quorum confirms.
	Ready(ctx context.Context) error

	// Fetch stores at path an image of the database at one instant, and
	// returns that instant. The image is whole, but may be neither compact nor sound.
	Fetch(ctx context.Context, path string) (time.Time, error)

	// Load replaces the database by the image at path, which must be sound.
	// After an error the database may be the old one or the new.
	Load(ctx context.Context, path string) error

	// Mark returns a value that changes whenever the database is written to.
	// On the node-to-node port, elections and calls of Ready change it too.
	Mark(ctx context.Context) (string, error)

	// Capacity returns the size of the largest image that Load can take.
	Capacity() int64

	Close() error
}

// Options are what the partitions of a cluster share.
type Options struct {
	// TLS is nil to trust the system's authorities.
	TLS *tls.Config
	// Patience is how long to wait for an election or a lock.
	Patience time.Duration
}

// Open returns partition id of a cluster, without contacting it yet.
func Open(id int, nodes []config.Node, options Options) (Partition, error) {
	addresses, err := Addresses(nodes)
	if err != nil {
		return nil, err
	}
	switch config.ProtocolOf(addresses[0]) {
	case config.ProtocolFile:
		return openFile(addresses[0].Path, options.Patience)
	case config.ProtocolNode:
		return &rqlite{nodes: addresses, patience: options.Patience, protocol: nodePort{partition: id}}, nil
	default:
		return &rqlite{nodes: addresses, patience: options.Patience, protocol: newHTTPAPI(options.TLS)}, nil
	}
}

// Addresses parses the addresses of a partition's nodes.
func Addresses(nodes []config.Node) ([]*url.URL, error) {
	addresses := make([]*url.URL, len(nodes))
	for i, node := range nodes {
		var err error
		if addresses[i], err = node.URL(); err != nil {
			return nil, err
		}
	}
	return addresses, nil
}
