package coordinator

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/gate"
	"github.com/synvault/synvault/internal/partition"
)

// ServeGates serves the configured gates until ctx ends.
func (c *Coordinator) ServeGates(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, cluster := range c.clusters {
		for _, section := range cluster.Gates {
			group.Go(func() error {
				if err := c.serveGate(ctx, cluster, section); !errors.Is(err, http.ErrServerClosed) {
					return fmt.Errorf("the gate before partition %d of cluster %s: %w", section.Partition, cluster.name, err)
				}
				return nil
			})
		}
	}
	return group.Wait()
}

func (c *Coordinator) serveGate(ctx context.Context, cluster *cluster, section config.Gate) error {
	nodes, err := partition.Addresses(cluster.Partitions[section.Partition-1])
	if err != nil {
		return err
	}
	settings, err := cluster.tls()
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", section.Listen)
	if err != nil {
		return err
	}
	server := &http.Server{ReadHeaderTimeout: time.Minute, IdleTimeout: 5 * time.Minute, Handler: gate.Gate{
		Nodes: nodes, TLS: settings, Logins: section.Logins,
		Restoring: func() bool { return ctx.Err() != nil || c.knownFlag(cluster.name).Restoring },
	}.Handler()}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })() // Serve reports it
	return server.Serve(listener)
}
