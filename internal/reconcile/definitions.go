package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/synvault/synvault/internal/dbimage"
	"github.com/synvault/synvault/pkg/events"
)

// everywhere is a table whose rows belong on every partition.
type everywhere struct {
	table string
	kind  events.DefinitionType
	// definition is the column with the key of the definition that a row is
	// part of, and part tells the rows of one definition apart.
	definition, part string
}

// Rows are copied, never deployed again: a deploy would give an old version a
// new key and make it the newest. Decisions cannot be matched by their own
// keys, which each partition makes for itself.
var definitionTables = []everywhere{
	{processTable, events.DefinitionProcess, "key", "''"},
	{dmnTable, events.DefinitionDMN, "key", "''"},
	{decisionTable, events.DefinitionDMN, "dmn_resource_definition_key", "decision_id"},
}

// identity is the same for a row on every partition.
type identity struct {
	definition int64
	part       string
}

// place is where a row was found.
type place struct {
	identity
	partition int
	key       int64
}

// syncDefinitions puts every definition that any partition has on them all.
func syncDefinitions(ctx context.Context, images []string, repairs *events.Repairs) error {
	type definition struct {
		kind events.DefinitionType
		key  int64
	}
	synced := map[definition][]int{}
	for _, rows := range definitionTables {
		found, err := gather(ctx, images, rows.table, func(p *place) []any { return []any{&p.definition, &p.part, &p.key} },
			fmt.Sprintf("SELECT %s, %s, key FROM %s ORDER BY key", rows.definition, rows.part, rows.table))
		if err != nil {
			return err
		}
		for i, missing := range lacking(found) {
			for _, row := range missing {
				if err := rows.copy(ctx, images[row.partition-1], row.key, images[i]); err != nil {
					return fmt.Errorf("copy %s %d from partition %d to partition %d: %w", rows.table, row.key, row.partition, i+1, err)
				}
				id := definition{rows.kind, row.definition}
				synced[id] = append(synced[id], i+1)
			}
		}
	}
	for _, id := range slices.SortedFunc(maps.Keys(synced), func(a, b definition) int {
		return cmp.Or(cmp.Compare(b.kind, a.kind), cmp.Compare(a.key, b.key))
	}) {
		slices.Sort(synced[id])
		repairs.DefinitionsSynced = append(repairs.DefinitionsSynced,
			events.DefinitionSync{Key: id.key, Type: id.kind, ToPartitions: slices.Compact(synced[id])})
	}
	return nil
}

// lacking returns, for each partition, where to find the rows that it lacks.
func lacking(found [][]place) [][]place {
	var all []place
	holders := map[identity]map[int]bool{}
	for i, rows := range found {
		for _, row := range rows {
			if holders[row.identity] == nil {
				row.partition = i + 1
				all = append(all, row)
				holders[row.identity] = map[int]bool{}
			}
			holders[row.identity][i] = true
		}
	}
	missing := make([][]place, len(found))
	for i := range found {
		for _, row := range all {
			if !holders[row.identity][i] {
				missing[i] = append(missing[i], row)
			}
		}
	}
	return missing
}

// copy copies one row, in the columns that both images have.
func (e everywhere) copy(ctx context.Context, from string, key int64, to string) error {
	return dbimage.With(to, func(image dbimage.DB) error {
		if _, err := image.ExecContext(ctx, "ATTACH ? AS other", dbimage.URI(from, "ro")); err != nil {
			return err
		}
		columns, err := image.Column(ctx, fmt.Sprintf(`SELECT name FROM pragma_table_info('%[1]s', 'main') WHERE name <> 'key'
			INTERSECT SELECT name FROM pragma_table_info('%[1]s', 'other')`, e.table))
		if err != nil {
			return err
		}
		if len(columns) == 0 {
			return errors.New("it has no such table; let the restore migrate it")
		}
		for i, column := range columns {
			columns[i] = dbimage.Quote(column)
		}
		// A definition's own key is never taken, or it would not be missing.
		// A decision's may be, and nothing outside its partition refers to it.
		_, err = image.ExecContext(ctx, fmt.Sprintf(`INSERT INTO main.%[1]s (key, %[2]s)
			SELECT iif(?1 IN (SELECT key FROM main.%[1]s), (SELECT max(key) + 1 FROM main.%[1]s), ?1), %[2]s
			FROM other.%[1]s WHERE key = ?1`, e.table, strings.Join(columns, ", ")), key)
		return err
	})
}
