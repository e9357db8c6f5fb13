package replica

import (
	"bytes"
	"errors"
	"iter"

	"github.com/cockroachdb/pebble/v2"

	"github.com/synvault/synvault/internal/state"
)

// rows is [state.Rows] on a pebble snapshot or batch. With no reader it is empty.
type rows struct {
	replica *Replica
	reader  pebble.Reader
	writer  pebble.Writer
}

func (r rows) Get(key string) ([]byte, bool) {
	if r.reader == nil {
		return nil, false
	}
	value, closer, err := r.reader.Get([]byte(key))
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, false
	}
	r.replica.must(err)
	defer func() { r.replica.must(closer.Close()) }()
	return bytes.Clone(value), true
}

func (r rows) Scan(from, to string, order state.Order) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		if r.reader == nil || from >= to {
			return
		}
		iterator, err := r.reader.NewIter(&pebble.IterOptions{LowerBound: []byte(from), UpperBound: []byte(to)})
		r.replica.must(err)
		defer func() { r.replica.must(iterator.Close()) }()

		start, step := iterator.First, iterator.Next
		if order == state.NewestFirst {
			start, step = iterator.Last, iterator.Prev
		}
		for valid := start(); valid; valid = step() {
			value, err := iterator.ValueAndErr()
			r.replica.must(err)
			if !yield(string(iterator.Key()), value) {
				return
			}
		}
	}
}

func (r rows) Put(key string, value []byte) { r.replica.must(r.writer.Set([]byte(key), value, nil)) }
func (r rows) Delete(key string)            { r.replica.must(r.writer.Delete([]byte(key), nil)) }
