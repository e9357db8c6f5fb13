// Package state is the only fold of the log and the only rules: [Apply] turns
// events into state, and [Decide] turns a command and the state into an event.
// Both are pure. The state lies in ordered rows, so that a process neither
// holds all of it in memory nor replays the log to start.
package state

import (
	"encoding/json"
	"fmt"
	"iter"
)

// Schema changes whenever the same log would fold into different rows.
const Schema = 1

// Rows is an ordered map. It has no errors: rows can always be made again from
// the log, so an implementation that cannot read them panics.
type Rows interface {
	Get(key string) ([]byte, bool)
	// Scan yields the rows whose keys lie in [from, to). A value is valid
	// only until the next one is yielded.
	Scan(from, to string, order Order) iter.Seq2[string, []byte]
	Put(key string, value []byte)
	Delete(key string)
}

// Order is the direction of a listing.
type Order bool

// The orders.
const (
	OldestFirst Order = false
	NewestFirst Order = true
)

// Cursor marks a place in a listing. The empty cursor is its start.
type Cursor string

// State is what the log has said so far. Every read gives a private copy.
type State struct{ rows Rows }

// New returns the state that the rows hold.
func New(rows Rows) State { return State{rows: rows} }

// table is the rows of one type, under one prefix.
type table[Row any] string

func (t table[Row]) get(s State, key string) (row Row, found bool) {
	value, found := s.rows.Get(string(t) + key)
	if !found {
		return row, false
	}
	return t.decode(value), true
}

func (t table[Row]) put(s State, key string, row Row) {
	value, err := json.Marshal(row)
	if err != nil {
		panic(fmt.Errorf("encode row %s%s: %w", t, key, err))
	}
	s.rows.Put(string(t)+key, value)
}

// update changes a row if it exists.
func (t table[Row]) update(s State, key string, change func(*Row)) {
	if row, found := t.get(s, key); found {
		change(&row)
		t.put(s, key, row)
	}
}

func (t table[Row]) delete(s State, key string) { s.rows.Delete(string(t) + key) }

// page yields the rows under a prefix that come after the cursor.
func (t table[Row]) page(s State, prefix string, order Order, after Cursor) iter.Seq2[Cursor, Row] {
	base := string(t) + prefix
	from, to := base, base+"\xff"
	switch {
	case after == "":
	case order == NewestFirst:
		to = base + string(after)
	default:
		from = base + string(after) + "\x00"
	}
	return func(yield func(Cursor, Row) bool) {
		for key, value := range s.rows.Scan(from, to, order) {
			if !yield(Cursor(key[len(base):]), t.decode(value)) {
				return
			}
		}
	}
}

// list returns the rows under a prefix, in key order.
func (t table[Row]) list(s State, prefix string) []Row {
	var rows []Row
	for _, row := range t.page(s, prefix, OldestFirst, "") {
		rows = append(rows, row)
	}
	return rows
}

// clear deletes the rows under a prefix.
func (t table[Row]) clear(s State, prefix string) {
	var keys []string
	for key := range s.rows.Scan(string(t)+prefix, string(t)+prefix+"\xff", OldestFirst) {
		keys = append(keys, key)
	}
	for _, key := range keys {
		s.rows.Delete(key)
	}
}

func (t table[Row]) decode(value []byte) (row Row) {
	if err := json.Unmarshal(value, &row); err != nil {
		panic(fmt.Errorf("decode a row of %s: %w", t, err))
	}
	return row
}

// lookUp yields the rows of t that an index names.
func lookUp[ID ~string, Row any](s State, t table[Row], index iter.Seq2[Cursor, ID]) iter.Seq2[Cursor, Row] {
	return func(yield func(Cursor, Row) bool) {
		for cursor, id := range index {
			if row, found := t.get(s, string(id)); found && !yield(cursor, row) {
				return
			}
		}
	}
}

func collect[Row any](rows iter.Seq2[Cursor, Row]) []Row {
	var all []Row
	for _, row := range rows {
		all = append(all, row)
	}
	return all
}

// ordinal writes a number that is not negative so that keys sort by it.
func ordinal[N int | int64](n N) string { return fmt.Sprintf("%016x", n) }

const counters table[int64] = "counter/"

// next returns 1, 2, 3 and so on for each name.
func (s State) next(name string) int64 {
	n, _ := counters.get(s, name)
	counters.put(s, name, n+1)
	return n + 1
}
