// Package reconcile repairs what is broken by the partitions of a backup having
// been copied at slightly different times. It works on images, never on a live
// cluster.
package reconcile

import (
	"context"
	"fmt"
	"slices"

	"github.com/synvault/synvault/internal/config"
	"github.com/synvault/synvault/internal/dbimage"
	"github.com/synvault/synvault/pkg/events"
)

// Profile is what is known of the application whose data a cluster holds.
type Profile interface {
	// HoldsData reports whether a partition has anything that a restore would lose.
	HoldsData(ctx context.Context, partition dbimage.Querier) (bool, error)

	// Reconcile makes the images of partitions 1..N agree with each other. It
	// may keep files beside them.
	Reconcile(ctx context.Context, images []string) (events.Repairs, error)
}

// Named returns the profile of a cluster's configuration.
func Named(name string) Profile {
	if name == config.ProfileZenBPM {
		return zenBPM{}
	}
	return unknown{}
}

// unknown is the profile of an application of which nothing is known.
type unknown struct{}

func (unknown) HoldsData(ctx context.Context, partition dbimage.Querier) (bool, error) {
	return anyRow(ctx, partition, func(string) bool { return true })
}

func (unknown) Reconcile(context.Context, []string) (events.Repairs, error) {
	return events.NoRepairs(), nil
}

// zenBPM is the profile of the ZenBPM workflow engine.
type zenBPM struct{}

const (
	processTable      = "process_definition"
	dmnTable          = "dmn_resource_definition"
	decisionTable     = "decision_definition"
	instanceTable     = "process_instance"
	subscriptionTable = "message_subscription"
	pointerTable      = "message_subscription_pointer"
	timerTable        = "timer"
)

func (zenBPM) HoldsData(ctx context.Context, partition dbimage.Querier) (bool, error) {
	tables, err := dbimage.Tables(ctx, partition)
	if err != nil {
		return false, err
	}
	if !slices.Contains(tables, processTable) {
		// This is not ZenBPM's database, so whatever it holds is somebody's data.
		return anyRow(ctx, partition, func(table string) bool { return table != "migration" })
	}
	return anyRow(ctx, partition, func(table string) bool {
		return slices.Contains([]string{processTable, dmnTable, decisionTable, instanceTable}, table)
	})
}

func (zenBPM) Reconcile(ctx context.Context, images []string) (repairs events.Repairs, err error) {
	repairs = events.NoRepairs()
	for _, step := range []func(context.Context, []string, *events.Repairs) error{
		syncDefinitions, rebuildPointers, reviewVersions,
	} {
		if err := step(ctx, images, &repairs); err != nil {
			return repairs, err
		}
	}
	return repairs, nil
}

func anyRow(ctx context.Context, db dbimage.Querier, counts func(table string) bool) (bool, error) {
	tables, err := dbimage.Tables(ctx, db)
	if err != nil {
		return false, err
	}
	for _, table := range tables {
		if !counts(table) {
			continue
		}
		if found, err := dbimage.Value(ctx, db, "EXISTS (SELECT 1 FROM "+dbimage.Quote(table)+")"); err != nil || found == "1" {
			return err == nil, err
		}
	}
	return false, nil
}

// gather runs a query on each image that has the table, for rows that are few.
func gather[T any](ctx context.Context, images []string, table string, fields func(*T) []any, query string) ([][]T, error) {
	rows := make([][]T, len(images))
	err := eachWith(ctx, images, table, func(id int, image dbimage.DB) (err error) {
		rows[id-1], err = image.Select(ctx, fields, query)
		return err
	})
	return rows, err
}

// eachWith visits the images that have a table. One that was not migrated may not.
func eachWith(ctx context.Context, images []string, table string, visit func(id int, image dbimage.DB) error) error {
	for i, path := range images {
		err := dbimage.With(path, func(image dbimage.DB) error {
			columns, err := dbimage.Columns(ctx, image, table)
			if err != nil || len(columns) == 0 {
				return err
			}
			return visit(i+1, image)
		})
		if err != nil {
			return fmt.Errorf("partition %d, table %s: %w", i+1, table, err)
		}
	}
	return nil
}
