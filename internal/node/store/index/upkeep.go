package index

import (
	"context"
	"errors"
	"strings"

	"dentinel/internal/node/lifecycle"
)

// NamedJobs lists every job that still has patient details, oldest first.
func (x *Index) NamedJobs(ctx context.Context) ([]*lifecycle.Job, error) {
	return listJobs(ctx, x.db, `WHERE j.header IS NOT NULL ORDER BY j.number`)
}

// Stored is what the data folder must hold of a scan.
type Stored struct {
	ScanID  string
	JobID   string
	Key     string
	LogSize int64 // 0 unless the job is the scan's last, and the node has its images
	Results bool  // the job has a folder
}

// StoredJobs lists each job, oldest first.
func (x *Index) StoredJobs(ctx context.Context) ([]Stored, error) {
	return list[Stored](ctx, x.db, `SELECT s.id AS scanid, j.id AS jobid, j.key,
		j.revision > 0 AND NOT j.removed AS results,
		iif(s.settled_size > 0 AND j.number = `+head+`, j.log_size, 0) AS logsize`+fromJobs+`ORDER BY j.number`)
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
