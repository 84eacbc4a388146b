// Package index keeps the data folder's facts in SQLite: scans, jobs, objects, and what is owed to whom. The rules
// that change them are in package lifecycle.
// A method that writes returns once its change is on disk.
package index

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"dentinel/internal/node/store/datadir"

	"github.com/jmoiron/sqlx"
	_ "modernc.org/sqlite" // the driver
)

// ErrNotFound means that no job or scan has an ID.
var ErrNotFound = errors.New("no scan or job has this id")

// Index is safe for concurrent use.
type Index struct {
	db         *sqlx.DB
	generation *os.File
	checked    atomic.Pointer[time.Time] // when Ping last found it sound
}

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
	x := &Index{db: db}
	x.generation, err = os.OpenFile(filepath.Join(filepath.Dir(path), datadir.Generation), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	upgrade := func(ctx context.Context) error {
		return x.transact(ctx, func(tx *sqlx.Tx) error { return migrate(ctx, tx, migrations) })
	}
	for _, step := range []func(context.Context) error{x.checkGeneration, upgrade, x.Ping} {
		if err := step(ctx); err != nil {
			return nil, errors.Join(fmt.Errorf("cannot open %s (%w); check the disk, or %s", path, err, datadir.HowToRestore),
				x.Close())
		}
	}
	return x, nil
}

// Close closes the database.
func (x *Index) Close() error { return errors.Join(x.db.Close(), x.generation.Close()) }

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

// write is transact for a change that the node must not start without.
func (x *Index) write(ctx context.Context, change func(*sqlx.Tx) error) error {
	var number int64
	err := x.transact(ctx, func(tx *sqlx.Tx) error {
		if err := change(tx); err != nil {
			return err
		}
		return tx.GetContext(ctx, &number, `UPDATE generation SET number = number + 1 RETURNING number`)
	})
	if err == nil {
		x.noteGeneration(number)
	}
	return err
}

func (x *Index) transact(ctx context.Context, change func(*sqlx.Tx) error) error {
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
