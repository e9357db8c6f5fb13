package dataset

import (
	"context"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// atOnce is how many datasets are worked on together. A zfs command mostly waits
// for the pool's next transaction, which they then share.
const atOnce = 4

// topDown works on the datasets of a tree, a few at once and each only after all
// that are nearer the root. It stops at the first failure.
func topDown[Dataset any](ctx context.Context, tree []Dataset, name func(Dataset) string, work func(context.Context, Dataset) error) error {
	levels := map[int][]Dataset{}
	for _, dataset := range tree {
		depth := strings.Count(name(dataset), "/")
		levels[depth] = append(levels[depth], dataset)
	}
	for _, depth := range slices.Sorted(maps.Keys(levels)) {
		level, ctx := errgroup.WithContext(ctx)
		level.SetLimit(atOnce)
		for _, dataset := range levels[depth] {
			level.Go(func() error {
				if err := context.Cause(ctx); err != nil {
					return err
				}
				return work(ctx, dataset)
			})
		}
		if err := level.Wait(); err != nil {
			return err
		}
	}
	return nil
}
