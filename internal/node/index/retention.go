package index

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// Age advances the uptime clock, and starts it for what has been settled or finished since the last call.
func (x *Index) Age(ctx context.Context, by time.Duration) error {
	return x.write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `UPDATE uptime SET milliseconds = milliseconds + ?;
			UPDATE series SET kept_since = (SELECT milliseconds FROM uptime) WHERE kept_since IS NULL;
			UPDATE jobs SET kept_since = (SELECT milliseconds FROM uptime) WHERE kept_since IS NULL AND state != 'queued'`, by.Milliseconds())
		return err
	})
}

// A scan stays while a job, a destination or a commitment request needs it.
const scanExpired = `settled_size > 0 AND kept_since + ?1 <= (SELECT milliseconds FROM uptime)
	AND NOT EXISTS (SELECT 1 FROM jobs WHERE series_id = series.id AND state = 'queued')
	AND NOT EXISTS (SELECT 1 FROM objects o CROSS JOIN deliveries d ON d.object = o.number WHERE o.series_id = series.id AND o.job_id IS NULL AND d.state = 'owed')
	AND id NOT IN (SELECT o.series_id FROM commitments c, json_each(c.instances) i CROSS JOIN objects o ON o.uid = i.value ->> 'instance')`

// ExpiredScans lists the series whose logs have been kept for long enough.
func (x *Index) ExpiredScans(ctx context.Context, keep time.Duration) ([]string, error) {
	return list(ctx, x, single[string], `SELECT id FROM series WHERE `+scanExpired, keep.Milliseconds())
}

// ForgetScan drops the instances of a series, if it is still expired. Its jobs stay, so that no result UID is used twice.
func (x *Index) ForgetScan(ctx context.Context, seriesID string, keep time.Duration) (forgotten bool, err error) {
	err = x.write(ctx, func(tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx, `UPDATE series SET settled_size = 0 WHERE id = ?2 AND `+scanExpired+` RETURNING 1`, keep.Milliseconds(), seriesID).Scan(&forgotten)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `DELETE FROM objects WHERE series_id = ? AND job_id IS NULL`, seriesID)
		return err
	})
	return forgotten, err
}

// ExpiredResults lists the jobs whose results have been kept for long enough, and are owed to nobody.
func (x *Index) ExpiredResults(ctx context.Context, keep time.Duration) ([]string, error) {
	return list(ctx, x, single[string], `SELECT id FROM jobs WHERE NOT removed AND kept_since + ? <= (SELECT milliseconds FROM uptime)
		AND NOT EXISTS (SELECT 1 FROM objects o CROSS JOIN deliveries d ON d.object = o.number WHERE o.job_id = jobs.id AND d.state = 'owed')`, keep.Milliseconds())
}

// ForgetResults keeps only the UIDs of a job's results, for a later revision to name.
func (x *Index) ForgetResults(ctx context.Context, jobID string) error {
	return x.write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `UPDATE jobs SET removed = 1 WHERE id = ?1; UPDATE objects SET attributes = NULL WHERE job_id = ?1`, jobID)
		return err
	})
}
