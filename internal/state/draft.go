package state

import (
	"encoding/json"
	"fmt"
)

// draft holds, by table and key, the rows that a batch of events has touched, so
// that each is decoded and encoded once however often it changes. Its rows share
// their slices and maps with those who get them: whoever changes one puts it.
type draft map[string]map[string]saver

type saver interface {
	save(rows Rows, key string)
}

// cell is one row of a draft.
type cell[Row any] struct {
	row            Row
	found, changed bool
	// unsaved is set if the rows are known not to hold the key.
	unsaved bool
}

// cell returns a key's cell, and whether the draft had it already.
func (t table[Row]) cell(d draft, key string) (c *cell[Row], known bool) {
	cells := d[string(t)]
	if cells == nil {
		cells = map[string]saver{}
		d[string(t)] = cells
	}
	if c, known = cells[key].(*cell[Row]); !known {
		c = new(cell[Row])
		cells[key] = c
	}
	return c, known
}

func (c *cell[Row]) save(rows Rows, key string) {
	switch {
	case !c.changed:
	case !c.found:
		rows.Delete(key)
	default:
		value, err := json.Marshal(&c.row)
		if err != nil {
			panic(fmt.Errorf("encode row %s: %w", key, err))
		}
		rows.Put(key, value)
	}
}

func (d draft) saveTable(rows Rows, table string) {
	for key, c := range d[table] {
		c.save(rows, table+key)
	}
	delete(d, table)
}

func (d draft) save(rows Rows) {
	for table := range d {
		d.saveTable(rows, table)
	}
}
