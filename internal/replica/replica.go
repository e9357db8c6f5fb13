// Package replica keeps a process's fold of the log in pebble. It is
// disposable: whatever is wrong with it, the cure is to fold the log again.
package replica

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"

	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// The state's own keys start with a letter.
const (
	positionKey = "#position"
	headPrefix  = "#head/"
	// parkedKey is there once an event could not be read.
	parkedKey = "#parked"
	// suspectFile marks a replica that failed a read, for the next start to see.
	suspectFile = "SUSPECT"
)

// Position is the last event that a replica has folded.
type Position struct {
	Sequence uint64
	EventID  string
	// Fold names the build's rules and the part of the log that was followed.
	Fold string
}

// Entry is an event at its place in the log. Its payload is nil if this build
// cannot read it.
type Entry struct {
	Sequence uint64
	Event    events.Event
}

// Replica is the state, on disk. One goroutine folds; any number read.
type Replica struct {
	dir  string
	fold string

	closing sync.RWMutex
	db      *pebble.DB
	// committing keeps openTasks in step with what a snapshot of db shows.
	committing sync.RWMutex
	openTasks  state.Open

	changes
}

// Open opens the replica in dir. It starts afresh unless the replica was made
// by the same rules from the same subjects, and matches accepts its position.
func Open(dir, filter string, matches func(Position) (bool, error), logger *slog.Logger) (*Replica, error) {
	r := &Replica{dir: dir, fold: fmt.Sprintf("%d/%d/%s", state.Schema, len(events.Kinds()), filter)}
	if err := r.open(logger); err == nil {
		position, usable := r.storedPosition()
		if usable {
			if usable, err = matches(position); err != nil {
				return nil, errors.Join(err, r.db.Close())
			}
		}
		if usable || position == (Position{}) && r.empty() {
			r.sequence, r.openTasks = position.Sequence, state.New(rows{replica: r, reader: r.db}).Reopen(nil, nil)
			return r, nil
		}
		_ = r.db.Close() // it is about to be deleted
	}
	logger.Info("rebuilding the catalog from the log")
	if err := os.RemoveAll(dir); err != nil {
		return nil, err
	}
	if err := r.open(logger); err != nil {
		return nil, fmt.Errorf("create the catalog: %w", err)
	}
	return r, nil
}

func (r *Replica) open(logger *slog.Logger) (err error) {
	if _, err := os.Stat(filepath.Join(r.dir, suspectFile)); err == nil {
		return errors.New("the catalog failed a read")
	}
	options := &pebble.Options{
		CacheSize:    24 << 20,
		MemTableSize: 8 << 20,
		// A rebuild is mostly compactions, and the filters keep reads quick with fewer.
		L0CompactionThreshold: 16, L0StopWritesThreshold: 64,
		// The newest format from the start spares a new catalog a dozen synced upgrades.
		FormatMajorVersion: pebble.FormatNewest,
		Logger:             pebbleLogger{logger, r},
	}
	options.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	options.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionFastest })
	r.db, err = pebble.Open(r.dir, options)
	return err
}

func (r *Replica) storedPosition() (position Position, usable bool) {
	value, closer, err := r.db.Get([]byte(positionKey))
	if err != nil {
		return Position{}, false
	}
	defer func() { usable = closer.Close() == nil && usable }()
	return position, json.Unmarshal(value, &position) == nil && position.Fold == r.fold
}

func (r *Replica) empty() bool {
	iterator, err := r.db.NewIter(nil)
	if err != nil {
		return false
	}
	defer iterator.Close()
	return !iterator.First() && iterator.Error() == nil
}

// Fold applies entries in one atomic batch, together with their position.
// Nothing is synced: what a crash loses is folded again.
func (r *Replica) Fold(entries []Entry) error {
	batch := r.db.NewIndexedBatch()
	defer batch.Close()
	written := rows{replica: r, reader: batch, writer: batch}
	readable, heads := make([]events.Event, 0, len(entries)), map[string]uint64{}
	for _, entry := range entries {
		if entry.Event.Payload != nil {
			readable = append(readable, entry.Event)
		} else {
			heads[parkedKey] = entry.Sequence
		}
		heads[headPrefix+string(entry.Event.Owner)] = entry.Sequence
	}
	state.Apply(state.New(written), readable...)
	for key, sequence := range heads {
		written.Put(key, strconv.AppendUint(nil, sequence, 10))
	}
	last := entries[len(entries)-1]
	return r.commit(batch, Position{Sequence: last.Sequence, EventID: last.Event.ID, Fold: r.fold}, entries...)
}

func (r *Replica) commit(batch *pebble.Batch, position Position, entries ...Entry) error {
	text, err := json.Marshal(position)
	if err == nil {
		err = batch.Set([]byte(positionKey), text, nil)
	}
	if err == nil {
		err = r.publish(batch, entries)
	}
	if err != nil {
		return fmt.Errorf("write the catalog: %w", err)
	}
	r.announce(position.Sequence, entries)
	return nil
}

func (r *Replica) publish(batch *pebble.Batch, entries []Entry) error {
	changed := map[events.Owner]bool{}
	for _, entry := range entries {
		changed[entry.Event.Owner] = true
	}
	r.committing.Lock()
	defer r.committing.Unlock()
	if err := batch.Commit(pebble.NoSync); err != nil {
		return err
	}
	r.openTasks = state.New(rows{replica: r, reader: r.db}).Reopen(r.openTasks, changed)
	return nil
}

// View is the state at one position in the log.
type View struct {
	state.State
	rows rows
}

// Head returns the sequence of an owner's last event.
func (v View) Head(owner events.Owner) uint64 {
	value, _ := v.rows.Get(headPrefix + string(owner))
	sequence, _ := strconv.ParseUint(string(value), 10, 64) // an owner with no events has 0
	return sequence
}

// Read calls read with a view that lasts until it returns. Once the replica is
// closed the view is empty, since a goroutine stuck in I/O may wake at any time.
func (r *Replica) Read(read func(View)) {
	r.closing.RLock()
	defer r.closing.RUnlock()
	seen := rows{replica: r}
	var open state.Open
	if r.db != nil {
		r.committing.RLock()
		snapshot := r.db.NewSnapshot()
		open = r.openTasks
		r.committing.RUnlock()
		defer snapshot.Close()
		seen.reader = snapshot
	}
	read(View{State: state.New(seen).With(open), rows: seen})
}

// Close closes the replica. Fold must not be running.
func (r *Replica) Close() error {
	r.closing.Lock()
	defer r.closing.Unlock()
	db := r.db
	r.db = nil
	return db.Close()
}

// must ends the process over a failed read or write, so that nothing is decided
// from half a state, and has the next start rebuild the replica.
func (r *Replica) must(err error) {
	if err != nil {
		marked := os.WriteFile(filepath.Join(r.dir, suspectFile), nil, 0o600)
		panic(fmt.Errorf("the catalog in %s failed; the next start rebuilds it: %w", r.dir, errors.Join(err, marked)))
	}
}

type pebbleLogger struct {
	logger  *slog.Logger
	replica *Replica
}

func (l pebbleLogger) Infof(string, ...any) {}

func (l pebbleLogger) Errorf(format string, args ...any) {
	l.logger.Warn("catalog: " + fmt.Sprintf(format, args...))
}

func (l pebbleLogger) Fatalf(format string, args ...any) { l.replica.must(fmt.Errorf(format, args...)) }
