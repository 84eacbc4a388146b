// Package index keeps the data folder's books in SQLite: series, jobs, objects, and what is owed to whom.
// A method that writes returns once its change is on disk.
package index

import (
	"context"
	"database/sql"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"time"

	_ "modernc.org/sqlite" // the driver
)

//go:embed schema*.sql
var schemas embed.FS

// migrations lead from each version of the tables to the next.
var migrations = []string{firstFormat()}

func firstFormat() (script string) {
	files, _ := schemas.ReadDir(".") // What is embedded can be read.
	for _, file := range files {
		text, _ := schemas.ReadFile(file.Name())
		script += string(text) + "\n"
	}
	return script
}

// ErrNotFound means that no job or series has an ID.
var ErrNotFound = errors.New("no scan or job has this id")

// Index is safe for concurrent use.
type Index struct{ db *sql.DB }

// Open opens the database at an absolute path, and makes it or brings it up to date if need be.
func Open(ctx context.Context, path string) (*Index, error) {
	// SQLite would make the file readable for all.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	if err := file.Close(); err != nil {
		return nil, err
	}
	options := url.Values{
		"_pragma": {"busy_timeout(10000)", "journal_mode(wal)", "synchronous(full)", "foreign_keys(on)", "secure_delete(on)", "temp_store(memory)"},
		"_txlock": {"immediate"},
	}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: options.Encode()}).String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	x := &Index{db}
	if err := x.migrate(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open %s (%w); check the disk, or restore the data folder from a backup", path, err), db.Close())
	}
	return x, nil
}

func (x *Index) migrate(ctx context.Context) error {
	return x.write(ctx, func(tx *sql.Tx) error {
		var version int
		if err := tx.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&version); err != nil {
			return err
		}
		if version > len(migrations) {
			return errors.New("a newer version wrote it")
		}
		for ; version < len(migrations); version++ {
			if _, err := tx.ExecContext(ctx, fmt.Sprintf("%s; PRAGMA user_version = %d", migrations[version], version+1)); err != nil {
				return err
			}
		}
		return nil
	})
}

// Close closes the database.
func (x *Index) Close() error { return x.db.Close() }

// Ping reports whether the database answers.
func (x *Index) Ping(ctx context.Context) error {
	return x.exec(ctx, `SELECT 1 FROM series LIMIT 1`)
}

// Scrub empties the write-ahead log, the one place where deleted rows would linger.
func (x *Index) Scrub(ctx context.Context) error {
	var busy bool
	err := x.db.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, new(int), new(int))
	if err == nil && busy {
		return errors.New("another program has the index open, so deleted rows stay in index.db-wal; close it")
	}
	return err
}

func (x *Index) exec(ctx context.Context, statement string, args ...any) error {
	_, err := x.db.ExecContext(ctx, statement, args...)
	return err
}

func (x *Index) write(ctx context.Context, change func(*sql.Tx) error) error {
	tx, err := x.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // It does nothing after a commit.
	if err := change(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// list reads all rows before it returns, so that no caller keeps the one connection from the others.
func list[T any](ctx context.Context, x *Index, fields func(*T) []any, query string, args ...any) ([]T, error) {
	return listIn(ctx, x.db, fields, query, args...)
}

// reader is the database or a transaction.
type reader interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

func listIn[T any](ctx context.Context, from reader, fields func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := from.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	var all []T
	for rows.Next() {
		var row T
		if err := rows.Scan(fields(&row)...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

func single[T any](value *T) []any { return []any{value} }

func now() int64 { return time.Now().UnixMilli() }

// array passes a list as one argument, for json_each.
func array[T string | int64](values []T) string {
	text, _ := json.Marshal(append([]T{}, values...)) // These types always can be.
	return string(text)
}

// instant reads a column of Unix milliseconds. NULL is the zero time.
type instant struct{ *time.Time }

func (i instant) Scan(value any) error {
	if value == nil {
		return nil
	}
	milliseconds, ok := value.(int64)
	if !ok {
		return fmt.Errorf("%T is no time", value)
	}
	*i.Time = time.UnixMilli(milliseconds)
	return nil
}
