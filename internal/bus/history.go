package bus

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"sort"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/synvault/synvault/internal/replica"
	"github.com/synvault/synvault/internal/state"
)

// checkpointBucket holds the state as of an event, in place of those before it.
const checkpointBucket = "SYNVAULT_CHECKPOINTS"

// FoldHistory lets go of events and finished tasks older than keep. It first
// saves the state, so that the log and its checkpoint still say everything.
func (l *Log) FoldHistory(ctx context.Context, keep time.Duration) error {
	info, err := l.info(ctx)
	// Waiting for a tenth more makes each fold worth its checkpoint.
	if err != nil || info.Msgs == 0 || time.Since(info.FirstTime) < keep+keep/10 {
		return err
	}
	before := time.Now().Add(-keep)
	// A host needs every event of a task that it has yet to finish.
	if open := l.Read(state.State.OpenTasks); len(open) > 0 && open[0].RequestedAt.Before(before.Add(clockSlack)) {
		before = open[0].RequestedAt.Add(-clockSlack)
	}
	old := uint64(sort.Search(int(info.LastSeq-info.FirstSeq), func(i int) bool {
		message, failure := l.stream.GetMsg(ctx, info.FirstSeq+uint64(i))
		err = cmp.Or(err, failure)
		return failure != nil || !message.Time.Before(before)
	}))
	if err != nil || old == 0 {
		return err
	}

	if l.replica.Parked() {
		return replica.ErrParked
	}
	if err := l.Execute(ctx, state.FoldHistory{Before: before}); err != nil {
		return err
	}
	if err := l.saveCheckpoint(ctx); err != nil {
		return fmt.Errorf("save a checkpoint: %w", err)
	}
	return l.stream.Purge(ctx, jetstream.WithPurgeSequence(info.FirstSeq+old))
}

// clockSlack covers the difference between a service's clock and the server's.
const clockSlack = time.Hour

// info returns the extent of the log, and notes where it now starts.
func (l *Log) info(ctx context.Context) (jetstream.StreamState, error) {
	// A fresh handle, since Info changes the one that it is called on.
	stream, err := l.bus.js.Stream(ctx, LogStream)
	if err != nil {
		return jetstream.StreamState{}, err
	}
	l.first.Store(stream.CachedInfo().State.FirstSeq)
	return stream.CachedInfo().State, nil
}

func (l *Log) saveCheckpoint(ctx context.Context) error {
	bucket, err := l.bus.js.CreateOrUpdateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: checkpointBucket, Replicas: l.bus.settings.Replicas})
	if err != nil {
		return err
	}
	var name string
	err = l.replica.Checkpoint(func(sequence uint64, rows io.Reader) error {
		// Two catalogs may fold at once, and neither must write over the other.
		name = fmt.Sprintf("%020d-%s", sequence, rand.Text())
		_, err := bucket.Put(ctx, jetstream.ObjectMeta{Name: name}, rows)
		return err
	})
	if err != nil {
		return err
	}
	saved, err := bucket.List(ctx)
	for _, older := range saved {
		if older.Name < name {
			err = errors.Join(err, bucket.Delete(ctx, older.Name))
		}
	}
	return err
}

// loadCheckpoint fills an empty fold, if the start of the log has been folded away.
func (l *Log) loadCheckpoint(ctx context.Context, matches func(replica.Position) (bool, error)) error {
	if l.replica.Sequence() > 0 || l.first.Load() <= 1 {
		return nil
	}
	bucket, err := l.bus.js.ObjectStore(ctx, checkpointBucket)
	if err != nil {
		return err
	}
	saved, err := bucket.List(ctx)
	if err != nil {
		return err
	}
	newest := slices.MaxFunc(saved, func(a, b *jetstream.ObjectInfo) int { return cmp.Compare(a.Name, b.Name) })
	rows, err := bucket.Get(ctx, newest.Name)
	if err != nil {
		return err
	}
	defer rows.Close()
	return l.replica.Load(rows, matches)
}
