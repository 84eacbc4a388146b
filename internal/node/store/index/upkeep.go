package index

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
)

// NamedJobs lists every job that still has patient details, oldest first.
func (x *Index) NamedJobs(ctx context.Context) ([]Job, error) {
	return list[Job](ctx, x.db, selectJobs+`WHERE j.header IS NOT NULL ORDER BY j.number`)
}

// SameName reports whether two names have the same words, in any of the scripts in which DICOM gives them. A name
// without words equals none.
func SameName(a, b string) bool {
	words := func(name string) []string { return slices.Sorted(strings.FieldsSeq(fold(name))) }
	for one := range strings.SplitSeq(a, "=") {
		for other := range strings.SplitSeq(b, "=") {
			if words(one) != nil && slices.Equal(words(one), words(other)) {
				return true
			}
		}
	}
	return false
}

// CountAudited counts the audit log's lines of an action since some time.
func (x *Index) CountAudited(ctx context.Context, action string, since time.Time) (count int, err error) {
	err = x.db.QueryRowContext(ctx, `SELECT count(*) FROM audit WHERE action = ? AND at >= ?`, action, Time{since}).
		Scan(&count)
	return count, err
}

// Snapshot copies the database into a new file, and lists the jobs of that copy.
func (x *Index) Snapshot(ctx context.Context, path string) (jobIDs []string, err error) {
	conn, err := x.db.Connx(ctx) // There is only one, so nothing is written between the two statements.
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, conn.Close()) }()
	if _, err := conn.ExecContext(ctx, `VACUUM INTO ?`, path); err != nil {
		return nil, err
	}
	return list[string](ctx, conn, `SELECT id FROM jobs`)
}

// Rebuild writes the database anew, by way of a file in a scratch folder. SQLite zeroes a deleted row,
// but not the copies that it left in other pages when it moved the row earlier.
func (x *Index) Rebuild(ctx context.Context, scratch string) error {
	conn, err := x.db.Conn(ctx)
	if err != nil {
		return err
	}
	_, err = conn.ExecContext(ctx,
		`PRAGMA temp_store_directory = '`+strings.ReplaceAll(scratch, `'`, `''`)+`'; PRAGMA temp_store = file; VACUUM`)
	_, undoing := conn.ExecContext(context.WithoutCancel(ctx),
		`PRAGMA temp_store = memory; PRAGMA temp_store_directory = ''`)
	if err := errors.Join(err, undoing, conn.Close()); err != nil {
		return err
	}
	return x.Scrub(ctx)
}
