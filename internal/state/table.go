package state

import (
	"fmt"
	"iter"

	"github.com/goccy/go-json"
)

// table is the rows of one type, under one prefix.
type table[Row any] string

func (t table[Row]) get(s State, key string) (row Row, found bool) {
	if s.draft == nil {
		return t.read(s.rows, key)
	}
	c, known := t.cell(s.draft, key)
	if !known {
		c.row, c.found = t.read(s.rows, key)
		c.unsaved = !c.found
	}
	return c.row, c.found
}

func (t table[Row]) read(rows Rows, key string) (row Row, found bool) {
	value, found := rows.Get(string(t) + key)
	if !found {
		return row, false
	}
	return t.decode(value), true
}

func (t table[Row]) put(s State, key string, row Row) {
	c, _ := t.cell(s.draft, key)
	c.row, c.found, c.changed = row, true, true
}

// add is put for a key that was never used. If the row goes again within the
// batch, as those of a task under way do, it costs nothing.
func (t table[Row]) add(s State, key string, row Row) {
	c, _ := t.cell(s.draft, key)
	*c = cell[Row]{row: row, found: true, changed: true, unsaved: true}
}

// unused says that the rows do not hold a key. Finding that out is the dearest
// read, since it must look everywhere.
func (t table[Row]) unused(s State, key string) {
	if c, known := t.cell(s.draft, key); !known {
		c.unsaved = true
	}
}

// update changes a row if it exists.
func (t table[Row]) update(s State, key string, change func(*Row)) {
	if row, found := t.get(s, key); found {
		change(&row)
		t.put(s, key, row)
	}
}

func (t table[Row]) delete(s State, key string) {
	c, _ := t.cell(s.draft, key)
	*c = cell[Row]{changed: !c.unsaved, unsaved: c.unsaved}
}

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
		s.draft.saveTable(s.rows, string(t))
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
	for key := range t.page(s, prefix, OldestFirst, "") {
		t.delete(s, prefix+string(key))
	}
}

// decode is most of what a read costs, and this decoder takes an eighth of the time.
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
