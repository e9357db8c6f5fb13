package replica

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/cockroachdb/pebble/v2"
	"github.com/klauspost/compress/zstd"

	"github.com/synvault/synvault/internal/state"
)

// A checkpoint is zstd around lines of JSON: a header, then each row.
type (
	checkpointHeader struct {
		Schema   int
		Sequence uint64
		EventID  string
	}
	checkpointRow struct {
		Key   string
		Value json.RawMessage
	}
)

// ErrParked says why a replica cannot stand for the log.
var ErrParked = errors.New("the log holds events that this version cannot read")

// Parked reports whether an event could not be read. It must then stay in the
// log, for a build that can.
func (r *Replica) Parked() (parked bool) {
	r.Read(func(view View) { _, parked = view.rows.Get(parkedKey) })
	return parked
}

// Checkpoint gives save every row as of one event.
func (r *Replica) Checkpoint(save func(sequence uint64, rows io.Reader) error) (err error) {
	r.Read(func(view View) {
		if _, parked := view.rows.Get(parkedKey); parked {
			err = ErrParked
			return
		}
		var position Position
		text, _ := view.rows.Get(positionKey)
		if err = json.Unmarshal(text, &position); err != nil {
			return
		}
		reader, writer := io.Pipe()
		written := make(chan struct{})
		go func() {
			defer close(written)
			writer.CloseWithError(writeCheckpoint(writer, view.rows, position))
		}()
		err = errors.Join(save(position.Sequence, reader), reader.Close())
		<-written
	})
	return err
}

func writeCheckpoint(w io.Writer, from rows, position Position) error {
	compressed, err := zstd.NewWriter(w, zstd.WithEncoderConcurrency(1))
	if err != nil {
		return err
	}
	lines := json.NewEncoder(compressed)
	err = lines.Encode(checkpointHeader{Schema: state.Schema, Sequence: position.Sequence, EventID: position.EventID})
	for key, value := range from.Scan("\x00", "\xff", state.OldestFirst) {
		if err == nil && key != positionKey {
			err = lines.Encode(checkpointRow{Key: key, Value: value})
		}
	}
	return errors.Join(err, compressed.Close())
}

// loadBatchBytes bounds the memory that loading takes.
const loadBatchBytes = 2 << 20

// Load fills an empty replica from a checkpoint, if matches accepts its position.
// The position goes in last, so a replica that was loaded in part is not used.
func (r *Replica) Load(checkpoint io.Reader, matches func(Position) (bool, error)) error {
	plain, err := zstd.NewReader(checkpoint, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer plain.Close()
	lines := json.NewDecoder(plain)
	var header checkpointHeader
	if err := lines.Decode(&header); err != nil {
		return err
	}
	position := Position{Sequence: header.Sequence, EventID: header.EventID, Fold: r.fold}
	switch belongs, err := matches(position); {
	case err != nil:
		return err
	case !belongs:
		return errors.New("it belongs to another copy of the log")
	case header.Schema != state.Schema:
		return fmt.Errorf("a synvault with schema %d wrote it, and this one has %d", header.Schema, state.Schema)
	}

	batch := r.db.NewBatch()
	defer batch.Close()
	for {
		var row checkpointRow
		if err := lines.Decode(&row); errors.Is(err, io.EOF) {
			return r.commit(batch, position)
		} else if err != nil {
			return err
		}
		r.must(batch.Set([]byte(row.Key), row.Value, nil))
		if batch.Len() > loadBatchBytes {
			r.must(batch.Commit(pebble.NoSync))
			batch.Reset()
		}
	}
}
