package coordinator

import (
	"context"
	"fmt"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/synvault/synvault/internal/partition"
)

// partitions are partitions 1..N.
type partitions []partition.Partition

// open returns the partitions, without contacting them yet.
func (c *cluster) open() (all partitions, err error) {
	settings, err := c.tls()
	if err != nil {
		return nil, err
	}
	for i, nodes := range c.Partitions {
		p, err := c.connect(i+1, nodes, partition.Options{TLS: settings, Patience: c.patience})
		if err != nil {
			all.close()
			return nil, fmt.Errorf("partition %d: %w", i+1, err)
		}
		all = append(all, p)
	}
	return all, nil
}

func (all partitions) close() {
	for _, p := range all {
		_ = p.Close() // a load has made its work durable by the time it returns
	}
}

// each works on all partitions at once, and stops at the first failure.
func (all partitions) each(ctx context.Context, work func(ctx context.Context, id int, p partition.Partition) error) error {
	return all.atMost(ctx, len(all), work)
}

// eachOnACore is each for work that is bound by the processor, and whose memory
// should not grow with the number of partitions.
func (all partitions) eachOnACore(ctx context.Context, work func(ctx context.Context, id int, p partition.Partition) error) error {
	return all.atMost(ctx, min(4, runtime.NumCPU()), work)
}

func (all partitions) atMost(ctx context.Context, limit int, work func(context.Context, int, partition.Partition) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(limit)
	for i, p := range all {
		group.Go(func() error {
			if err := work(ctx, i+1, p); err != nil {
				return fmt.Errorf("partition %d: %w", i+1, err)
			}
			return nil
		})
	}
	return group.Wait()
}

func (all partitions) ready(ctx context.Context) error {
	return all.each(ctx, func(ctx context.Context, _ int, p partition.Partition) error { return p.Ready(ctx) })
}
