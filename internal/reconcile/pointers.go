package reconcile

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/synvault/synvault/internal/dbimage"
	"github.com/synvault/synvault/pkg/events"
)

// active is the state of a subscription or pointer that waits for a message,
// and of a timer that has yet to fire.
const active = 1

// Home returns the partition, of 1..count, on which ZenBPM looks for the
// pointer to a message's subscription.
func Home(name, correlationKey string, count int) int {
	var sum uint32
	for _, codePoint := range cmp.Or(correlationKey, name) {
		sum += uint32(codePoint)
	}
	return int(sum%uint32(count)) + 1
}

type subscription struct {
	name, correlationKey string
	createdAt, key       int64
}

// rebuildPointers replaces all pointers by one for each message that an active
// subscription waits for. There may be millions, so they are sorted on disk.
func rebuildPointers(ctx context.Context, images []string, repairs *events.Repairs) error {
	scratch := images[0] + ".subscriptions"
	return dbimage.With(scratch, func(waiting dbimage.DB) error {
		if err := collectSubscriptions(ctx, images, waiting, scratch); err != nil {
			return err
		}
		writers := make([]*pointerWriter, len(images))
		for i, path := range images {
			writers[i] = &pointerWriter{path: path}
		}
		err := eachSubscription(ctx, waiting, func(found subscription, winner *subscription) error {
			if winner != nil {
				recordLoser(repairs, *winner, found.key)
				return nil
			}
			repairs.PointersRebuilt++
			home := Home(found.name, found.correlationKey, len(images))
			if err := writers[home-1].write(ctx, found); err != nil {
				return fmt.Errorf("write a pointer on partition %d: %w", home, err)
			}
			return nil
		})
		for _, writer := range writers {
			err = errors.Join(err, writer.close(ctx))
		}
		return err
	})
}

// collectSubscriptions gathers the active subscriptions and drops all pointers.
func collectSubscriptions(ctx context.Context, images []string, waiting dbimage.DB, scratch string) error {
	_, err := waiting.ExecContext(ctx, `DROP TABLE IF EXISTS waiting;
		CREATE TABLE waiting (name TEXT, correlation_key TEXT, created_at INTEGER, key INTEGER,
		PRIMARY KEY (name, correlation_key, created_at DESC, key DESC)) WITHOUT ROWID`)
	if err != nil {
		return err
	}
	err = eachWith(ctx, images, subscriptionTable, func(_ int, image dbimage.DB) error {
		_, err := image.ExecContext(ctx, `ATTACH ?1 AS scratch; PRAGMA scratch.journal_mode = off; PRAGMA scratch.synchronous = off;
			INSERT OR IGNORE INTO scratch.waiting
			SELECT name, coalesce(correlation_key, ''), created_at, key FROM main.message_subscription WHERE state = ?2`,
			dbimage.URI(scratch, "rw"), active)
		return err
	})
	if err != nil {
		return err
	}
	return eachWith(ctx, images, pointerTable, func(_ int, image dbimage.DB) error {
		_, err := image.ExecContext(ctx, "DELETE FROM "+pointerTable)
		return err
	})
}

// eachSubscription visits the subscriptions of each message from the newest
// down, and tells all but that one who won.
func eachSubscription(ctx context.Context, waiting dbimage.DB, visit func(found subscription, winner *subscription) error) error {
	rows, err := waiting.QueryContext(ctx, "SELECT * FROM waiting ORDER BY name, correlation_key, created_at DESC, key DESC")
	if err != nil {
		return err
	}
	defer rows.Close()
	var newest *subscription
	for rows.Next() {
		var found subscription
		if err := rows.Scan(&found.name, &found.correlationKey, &found.createdAt, &found.key); err != nil {
			return err
		}
		winner := newest
		if newest == nil || newest.name != found.name || newest.correlationKey != found.correlationKey {
			newest, winner = &found, nil
		}
		if err := visit(found, winner); err != nil {
			return err
		}
	}
	return rows.Err()
}

func recordLoser(repairs *events.Repairs, winner subscription, loser int64) {
	conflicts := repairs.PointerConflicts
	if n := len(conflicts); n == 0 || conflicts[n-1].WinnerKey != winner.key ||
		conflicts[n-1].Name != winner.name || conflicts[n-1].CorrelationKey != winner.correlationKey {
		conflicts = append(conflicts, events.PointerConflict{Name: winner.name, CorrelationKey: winner.correlationKey, WinnerKey: winner.key})
	}
	last := &conflicts[len(conflicts)-1]
	last.LoserKeys = append(last.LoserKeys, loser)
	repairs.PointerConflicts = conflicts
}

// pointerWriter adds pointers to an image in one transaction.
type pointerWriter struct {
	path   string
	image  dbimage.DB
	insert *sql.Stmt
}

func (w *pointerWriter) write(ctx context.Context, to subscription) (err error) {
	if w.insert == nil {
		if w.image, err = dbimage.Open(w.path); err != nil {
			return err
		}
		if _, err := w.image.ExecContext(ctx, "BEGIN"); err != nil {
			return err
		}
		w.insert, err = w.image.PrepareContext(ctx, `INSERT INTO message_subscription_pointer
			(name, correlation_key, state, created_at, message_subscription_key) VALUES (?, ?, ?, ?, ?)`)
		if err != nil {
			return err
		}
	}
	// Watching ctx would start a goroutine for each row. The caller's query watches it.
	_, err = w.insert.ExecContext(context.WithoutCancel(ctx), to.name, to.correlationKey, active, to.createdAt, to.key)
	return err
}

func (w *pointerWriter) close(ctx context.Context) error {
	if w.image.DB == nil {
		return nil
	}
	_, err := w.image.ExecContext(ctx, "COMMIT")
	return errors.Join(err, w.image.Close())
}
