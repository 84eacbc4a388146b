package index

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"
)

// Age advances the uptime clock, and starts it for what has been settled or finished since the last call.
func (x *Index) Age(ctx context.Context, by time.Duration) error {
	return x.write(ctx, func(tx *sqlx.Tx) error {
		_, err := tx.ExecContext(ctx, `UPDATE uptime SET milliseconds = milliseconds + ?;
			UPDATE series SET kept_since = (SELECT milliseconds FROM uptime) WHERE kept_since IS NULL;
			UPDATE jobs SET kept_since = (SELECT milliseconds FROM uptime)
				WHERE kept_since IS NULL AND finished_at IS NOT NULL`, by.Milliseconds())
		return err
	})
}

const (
	// needed starts a condition on the objects, as o, that a destination is owed or waits for.
	needed = `EXISTS (SELECT 1 FROM objects o CROSS JOIN deliveries d ON d.object = o.number
		WHERE d.state IN (` + owed + `, ` + waiting + `) AND `

	// A scan stays while a job, a destination or a commitment request needs it.
	scanExpired = `settled_size > 0 AND kept_since + ?1 <= (SELECT milliseconds FROM uptime)
		AND NOT EXISTS (SELECT 1 FROM jobs WHERE series_id = series.id AND state IN (` + queued + `, ` + held + `))
		AND NOT ` + needed + `o.series_id = series.id AND o.kind = 'source')
		AND id NOT IN (SELECT o.series_id
			FROM commitments c, json_each(c.instances) i CROSS JOIN objects o ON o.uid = i.value ->> 'instance')`

	resultsExpired = `NOT removed AND kept_since + ?1 <= (SELECT milliseconds FROM uptime) AND NOT ` + needed +
		`o.job_id = jobs.id AND o.kind != 'source')`
)

// ExpiredScans lists the series whose logs have been kept for long enough.
func (x *Index) ExpiredScans(ctx context.Context, keep time.Duration) ([]string, error) {
	return list[string](ctx, x.db, `SELECT id FROM series WHERE `+scanExpired, keep.Milliseconds())
}

// ForgetScan drops the instances of a series, if it is still expired. Its jobs stay, so that no result UID is used
// twice.
func (x *Index) ForgetScan(ctx context.Context, scanID string, keep time.Duration) (forgotten bool, err error) {
	err = x.write(ctx, func(tx *sqlx.Tx) error {
		err := tx.QueryRowContext(ctx, `SELECT 1 FROM series WHERE id = ?2 AND `+scanExpired, keep.Milliseconds(), scanID).
			Scan(&forgotten)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx,
			`UPDATE series SET settled_size = 0 WHERE id = ?1; DELETE FROM objects WHERE series_id = ?1 AND kind = 'source'`,
			scanID)
		if err != nil {
			return err
		}
		return forgetPatient(ctx, tx, scanID)
	})
	return forgotten, err
}

// forgetPatient empties the patient details of a series of which nothing is kept, and the texts in which a person or a
// PACS may have put some.
func forgetPatient(ctx context.Context, tx *sqlx.Tx, scanID string) error {
	var kept bool
	err := tx.QueryRowContext(ctx,
		`SELECT settled_size > 0 OR EXISTS (SELECT 1 FROM jobs WHERE series_id = ?1 AND NOT removed) FROM series
			WHERE id = ?1`, scanID).Scan(&kept)
	if err != nil || kept {
		return err
	}
	if err := rememberPatient(ctx, tx, scanID); err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx,
		`UPDATE series SET offer = NULL WHERE id = ?1; DELETE FROM updates WHERE series_id = ?1;
		UPDATE jobs SET search = '', header = NULL, reason = iif(state = `+retracted+`, '', reason) WHERE series_id = ?1;
		UPDATE events SET reason = '' WHERE state = `+retracted+` AND job_id IN (SELECT id FROM jobs WHERE series_id = ?1);
		UPDATE deliveries SET reason = '' WHERE object IN (SELECT number FROM objects WHERE series_id = ?1)`, scanID)
	return err
}

// ExpiredResults lists the jobs whose results have been kept for long enough, and are owed to nobody.
func (x *Index) ExpiredResults(ctx context.Context, keep time.Duration) ([]string, error) {
	return list[string](ctx, x.db, `SELECT id FROM jobs WHERE `+resultsExpired, keep.Milliseconds())
}

// ForgetResults calls remove if a job's results are still expired, and then keeps only their UIDs, for a later revision
// to name.
func (x *Index) ForgetResults(
	ctx context.Context, jobID string, keep time.Duration, remove func() error,
) (forgotten bool, err error) {
	err = x.write(ctx, func(tx *sqlx.Tx) error {
		var scanID string
		err := tx.QueryRowContext(ctx,
			`UPDATE jobs SET removed = 1 WHERE id = ?2 AND `+resultsExpired+` RETURNING series_id`, keep.Milliseconds(), jobID).
			Scan(&scanID)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `UPDATE objects SET attributes = NULL WHERE job_id = ? AND kind != 'source'`,
			jobID); err != nil {
			return err
		}
		if err := forgetPatient(ctx, tx, scanID); err != nil {
			return err
		}
		forgotten = true
		return remove()
	})
	return forgotten, err
}
