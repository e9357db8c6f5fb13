package dbimage

import (
	"context"
	"fmt"
	"strings"
)

// Querier reads a database, be it an image or a live partition.
type Querier interface {
	// Column runs a query for one column of text.
	Column(ctx context.Context, query string) ([]string, error)
}

// Value runs a query for one value.
func Value(ctx context.Context, db Querier, query string) (string, error) {
	values, err := db.Column(ctx, "SELECT CAST(("+query+") AS TEXT)")
	if err != nil {
		return "", err
	}
	if len(values) != 1 {
		return "", fmt.Errorf("%q gave %d rows in place of one", query, len(values))
	}
	return values[0], nil
}

// Tables lists the tables that store rows, leaving out SQLite's own.
func Tables(ctx context.Context, db Querier) ([]string, error) {
	return db.Column(ctx, `SELECT name FROM sqlite_master
		WHERE type = 'table' AND rootpage > 0 AND substr(name, 1, 7) <> 'sqlite_' ORDER BY name`)
}

// Census returns the number of rows in each table.
func Census(ctx context.Context, db Querier) (map[string]string, error) {
	tables, err := Tables(ctx, db)
	if err != nil {
		return nil, err
	}
	rows := make(map[string]string, len(tables))
	for _, table := range tables {
		if rows[table], err = Value(ctx, db, "SELECT count(*) FROM "+Quote(table)); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// Columns lists a table's columns, or nothing if there is no such table.
func Columns(ctx context.Context, db Querier, table string) ([]string, error) {
	name := "'" + strings.ReplaceAll(table, "'", "''") + "'"
	return db.Column(ctx, "SELECT c.name FROM sqlite_master t, pragma_table_info("+name+") c WHERE t.type = 'table' AND t.name = "+name)
}
