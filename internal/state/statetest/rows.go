// Package statetest runs the rules against a log in memory.
package statetest

import (
	"iter"
	"slices"

	"github.com/synvault/synvault/internal/state"
)

// Rows is [state.Rows] in memory. Its zero value is empty.
type Rows struct {
	keys   []string
	Values map[string][]byte
}

// Get returns a row.
func (r *Rows) Get(key string) ([]byte, bool) {
	value, found := r.Values[key]
	return value, found
}

// Scan yields the rows in [from, to).
func (r *Rows) Scan(from, to string, order state.Order) iter.Seq2[string, []byte] {
	first, _ := slices.BinarySearch(r.keys, from)
	end, _ := slices.BinarySearch(r.keys, to)
	keys := slices.Clone(r.keys[first:max(first, end)])
	if order == state.NewestFirst {
		slices.Reverse(keys)
	}
	return func(yield func(string, []byte) bool) {
		for _, key := range keys {
			if !yield(key, r.Values[key]) {
				return
			}
		}
	}
}

// Put sets a row.
func (r *Rows) Put(key string, value []byte) {
	if i, found := slices.BinarySearch(r.keys, key); !found {
		r.keys = slices.Insert(r.keys, i, key)
	}
	if r.Values == nil {
		r.Values = map[string][]byte{}
	}
	r.Values[key] = value
}

// Delete removes a row.
func (r *Rows) Delete(key string) {
	if i, found := slices.BinarySearch(r.keys, key); found {
		r.keys = slices.Delete(r.keys, i, i+1)
		delete(r.Values, key)
	}
}
