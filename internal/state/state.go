// Package state is the only fold of the log and the only rules: [Apply] turns
// events into state, and [Decide] turns a command and the state into an event.
// Both are pure. The state lies in ordered rows, so that a process neither
// holds all of it in memory nor replays the log to start.
package state

import "iter"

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

// State is what the log has said so far. Every read but that of [Open] tasks
// gives a private copy.
type State struct {
	rows Rows
	// draft is set while events are being applied.
	draft draft
	// open, if set, stands for the rows of the open tasks.
	open *Open
}

// New returns the state that the rows hold.
func New(rows Rows) State { return State{rows: rows} }
