// Package index keeps the data folder's records in SQLite: series, jobs, objects, and what is owed to whom.
// A method that writes returns once its change is on disk.
package index

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"net/url"
	"os"

	"github.com/jmoiron/sqlx"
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
type Index struct{ db *sqlx.DB }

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
		"_pragma": {
			"busy_timeout(10000)", "journal_mode(wal)", "synchronous(full)", "foreign_keys(on)", "secure_delete(on)",
			"temp_store(memory)",
		},
		"_txlock": {"immediate"},
	}
	db, err := sqlx.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: options.Encode()}).String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	x := &Index{db}
	if err := x.migrate(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open %s (%w); check the disk, or restore the data folder from a backup",
			path, err), db.Close())
	}
	return x, nil
}

func (x *Index) migrate(ctx context.Context) error {
	return x.write(ctx, func(tx *sqlx.Tx) error {
		var version int
		if err := tx.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&version); err != nil {
			return err
		}
		if version > len(migrations) {
			return errors.New("a newer version wrote it")
		}
		for ; version < len(migrations); version++ {
			if _, err := tx.ExecContext(ctx,
				fmt.Sprintf("%s; PRAGMA user_version = %d", migrations[version], version+1)); err != nil {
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

func (x *Index) write(ctx context.Context, change func(*sqlx.Tx) error) error {
	tx, err := x.db.BeginTxx(ctx, nil)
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
// A column goes into the field that has its name as a db tag, or in lower case.
func list[T any](ctx context.Context, from sqlx.QueryerContext, query string, args ...any) (rows []T, err error) {
	err = sqlx.SelectContext(ctx, from, &rows, query, args...)
	return rows, err
}
