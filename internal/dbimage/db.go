package dbimage

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// DB is a SQLite database on one connection, so that what is attached or set
// by a pragma stays in force.
type DB struct {
	*sql.DB
}

// Open opens an image for work. Images are scratch copies, so nothing is
// synced; and they come from outside, so their schemas are not trusted.
func Open(path string) (DB, error) {
	return Connect(URI(path, "rwc", "journal_mode(off)", "synchronous(off)", "trusted_schema(off)"))
}

// With opens the image at path for the length of work.
func With(path string, work func(DB) error) error {
	db, err := Open(path)
	if err != nil {
		return err
	}
	return errors.Join(Classify(work(db)), db.Close())
}

// CreateEmpty makes an image with no tables.
func CreateEmpty(ctx context.Context, path string) error {
	return With(path, func(db DB) error {
		_, err := db.ExecContext(ctx, "BEGIN IMMEDIATE; COMMIT") // writes the first page
		return err
	})
}

// Connect opens the database at a [URI].
func Connect(uri string) (DB, error) {
	db, err := sql.Open("sqlite", uri)
	if err != nil {
		return DB{}, err
	}
	db.SetMaxOpenConns(1)
	return DB{db}, nil
}

// URI names a file for SQLite, whatever characters its path has. The mode is
// "ro", "rw" or "rwc".
func URI(path, mode string, pragmas ...string) string {
	query := url.Values{"mode": {mode}, "_pragma": pragmas}
	return "file:" + url.PathEscape(filepath.Clean(path)) + "?" + query.Encode()
}

// Column implements [Querier].
func (db DB) Column(ctx context.Context, query string) ([]string, error) {
	return db.Select(ctx, func(value *string) []any { return []any{value} }, query)
}

// Select returns a query's rows, each scanned into the given fields of a T.
func (db DB) Select[T any](ctx context.Context, fields func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, Classify(err)
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var row T
		if err := rows.Scan(fields(&row)...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, Classify(rows.Err())
}

// Classify marks SQLite's reports of damage with [ErrDamaged].
func Classify(err error) error {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok || errors.Is(err, ErrDamaged) {
		return err
	}
	if code := failure.Code() & 0xff; code == codes.SQLITE_CORRUPT || code == codes.SQLITE_NOTADB {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return err
}

// Quote returns a table's or column's name as it is written in SQL.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
