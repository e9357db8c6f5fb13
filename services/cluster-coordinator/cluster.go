package coordinator

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/partition"
	"github.com/synvault/synvault/internal/process"
	"github.com/synvault/synvault/internal/reconcile"
	"github.com/synvault/synvault/pkg/events"
)

const (
	// patience covers an election, or an application's long transaction.
	patience            = 10 * time.Second
	hookLimit           = 10 * time.Minute
	defaultMaxImageSize = 16 << 30
)

// cluster is one configured cluster.
type cluster struct {
	config.Cluster
	name     string
	profile  reconcile.Profile
	patience time.Duration
	// restoring keeps this process's own attempts apart.
	restoring sync.Mutex
	// connect is [partition.Open], unless a test injects a fault.
	connect func(id int, nodes []config.Node, options partition.Options) (partition.Partition, error)
}

func newCluster(name string, section config.Cluster) (*cluster, error) {
	if !events.IsToken(name) || !events.IsToken(events.ClusterOwner(name)) {
		return nil, errors.New(`a cluster's name is up to 56 letters, digits, "-" and "_"`)
	}
	return &cluster{Cluster: section, name: name, profile: reconcile.Named(section.Profile), patience: patience, connect: partition.Open}, nil
}

// tls reads ca_file on each use, so that a fault in it stops only this cluster.
func (c *cluster) tls() (*tls.Config, error) {
	settings := &tls.Config{}
	if c.CAFile == "" {
		return settings, nil
	}
	certificates, err := os.ReadFile(c.CAFile)
	if err != nil {
		return nil, events.Errorf(events.CodeInvalid, "the ca_file of cluster %s: %w", c.name, err)
	}
	if settings.RootCAs = x509.NewCertPool(); !settings.RootCAs.AppendCertsFromPEM(certificates) {
		return nil, events.Errorf(events.CodeInvalid, "the ca_file of cluster %s holds no PEM certificate", c.name)
	}
	return settings, nil
}

// limit returns the size of the largest image that a restore gives a partition.
func (c *cluster) limit(p partition.Partition) int64 {
	return min(p.Capacity(), cmp.Or(int64(c.MaxImageSize), defaultMaxImageSize))
}

// hook runs the stop or start command, if there is one.
func (c *cluster) hook(ctx context.Context, name string, argv []string) error {
	if len(argv) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, hookLimit, fmt.Errorf("it did not end within %s", hookLimit))
	defer cancel()
	if _, err := (process.Command{Argv: argv, Env: []string{"SYNVAULT_CLUSTER=" + c.name}}).Run(ctx); err != nil {
		return fmt.Errorf("the %s hook failed: %w", name, err)
	}
	return nil
}
