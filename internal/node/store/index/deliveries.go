package index

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"
)

// MaxDelay is the longest that a delivery can be put off. One that is due later was dated by a clock that has since
// gone back.
const MaxDelay = 24 * time.Hour

// Delivery is an object that a destination is owed.
type Delivery struct {
	Standing
	Failures int
	Since    Time
}

// Debt is what a destination is owed.
type Debt struct {
	Destination string
	Objects     int
	Oldest      Time
	Reason      string // of a failure, if there was one
}

// Paused reports whether all delivery is paused.
func (x *Index) Paused(ctx context.Context) (paused bool, err error) {
	err = x.db.QueryRowContext(ctx, `SELECT paused FROM delivery`).Scan(&paused)
	return paused, err
}

// Pause stops or resumes all delivery.
func (x *Index) Pause(ctx context.Context, paused bool) error {
	return x.exec(ctx, `UPDATE delivery SET paused = ?`, paused)
}

// DueSeries lists the series of which a destination is owed something now, those longest due first.
func (x *Index) DueSeries(ctx context.Context, destination string, limit int) ([]string, error) {
	err := x.exec(ctx, `UPDATE deliveries SET due_at = 0 WHERE destination = ? AND state = 'owed' AND due_at > ?`,
		destination, Time{time.Now().Add(MaxDelay)})
	if err != nil {
		return nil, err
	}
	return list[string](ctx, x.db, `SELECT DISTINCT o.series_id FROM deliveries d JOIN objects o ON o.number = d.object
		WHERE d.destination = ? AND d.state = 'owed' AND d.due_at <= ? AND NOT (SELECT paused
			FROM delivery) ORDER BY d.due_at LIMIT ?`, destination, Now(), limit)
}

// Due lists what a destination is owed now of a series and its results, those that have failed least first.
func (x *Index) Due(ctx context.Context, destination, seriesID string) ([]Delivery, error) {
	return list[Delivery](ctx, x.db, `SELECT `+standingColumns+`, d.failures, d.since
		FROM objects o CROSS JOIN deliveries d ON d.object = o.number CROSS JOIN jobs j ON j.id = o.job_id
		WHERE o.series_id = ? AND d.destination = ? AND d.state = 'owed' AND d.due_at <= ? AND NOT (SELECT paused
			FROM delivery)
		ORDER BY d.failures, o.number`, seriesID, destination, Now())
}

// Offer reports whether an object is still to be sent. If a result is, a retraction from now on counts the destination
// as having it.
func (x *Index) Offer(ctx context.Context, destination string, object int64) (owed bool, err error) {
	err = x.db.QueryRowContext(ctx,
		`UPDATE deliveries SET offered = offered OR (SELECT kind != 'source' FROM objects WHERE number = ?1)
		WHERE object = ?1 AND destination = ?2 AND state = 'owed' AND NOT (SELECT paused FROM delivery) RETURNING 1`, object,
		destination).Scan(&owed)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return owed, err
}

// Delivered records that a destination has taken an object.
func (x *Index) Delivered(ctx context.Context, destination string, object int64) error {
	return x.exec(ctx,
		`UPDATE deliveries SET state = 'delivered', offered = 1, reason = '', since = ?
			WHERE object = ? AND destination = ?`, Now(), object, destination)
}

// Postpone records a failed delivery, which stays owed.
func (x *Index) Postpone(
	ctx context.Context, destination string, object int64, reason string, delay time.Duration,
) error {
	return x.exec(ctx,
		`UPDATE deliveries SET failures = failures + 1, reason = ?, due_at = ?
			WHERE object = ? AND destination = ? AND state = 'owed'`,
		reason, Time{time.Now().Add(min(delay, MaxDelay))}, object, destination)
}

// Unreachable records why nothing that is due gets to a destination.
func (x *Index) Unreachable(ctx context.Context, destination, reason string) error {
	return x.exec(ctx,
		`UPDATE deliveries SET reason = ?1 WHERE destination = ?2 AND state = 'owed' AND due_at <= ?3 AND reason != ?1`,
		reason, destination, Now())
}

// Defer makes objects wait for a signature or a release. It skips those whose job has changed since they were listed,
// and cancels those that can get neither.
func (x *Index) Defer(ctx context.Context, destination string, objects []Standing) error {
	return x.write(ctx, func(tx *sqlx.Tx) error {
		for _, was := range objects {
			is, err := list[Standing](ctx, tx,
				`SELECT `+standingColumns+` FROM objects o JOIN jobs j ON j.id = o.job_id WHERE o.number = ?`, was.Number)
			if err != nil {
				return err
			}
			if len(is) == 0 || is[0].State != was.State || is[0].Signed != was.Signed {
				continue
			}
			_, err = tx.ExecContext(ctx, `UPDATE deliveries SET reason = '', since = ?, state = (
				SELECT iif(iif(? = 'source', state != 'retracted', state = 'analysed'
					AND successor = ''), 'waiting', 'cancelled') FROM jobs WHERE id = ?)
				WHERE object = ? AND destination = ? AND state = 'owed'`, Now(), was.Kind, was.JobID, was.Number, destination)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// wakeScans makes the waiting instances of a job's study owed again, so that the senders judge them anew.
func wakeScans(ctx context.Context, tx *sqlx.Tx, jobID string) error {
	_, err := tx.ExecContext(ctx,
		`UPDATE deliveries SET state = 'owed', since = ?1, due_at = ?1 WHERE state = 'waiting' AND object IN (
		SELECT o.number FROM jobs j JOIN series own ON own.id = j.series_id JOIN series other USING (study_uid)
			JOIN objects o ON o.series_id = other.id
		WHERE j.id = ?2 AND o.kind = 'source')`, Now(), jobID)
	return err
}

func cancel(ctx context.Context, tx *sqlx.Tx, which string, args ...any) error {
	_, err := tx.ExecContext(ctx,
		`UPDATE deliveries SET state = 'cancelled', since = ? WHERE state IN ('owed', 'waiting') AND `+which,
		append([]any{Now()}, args...)...)
	return err
}

// Owe makes objects owed, whether or not they have been delivered before.
func (x *Index) Owe(ctx context.Context, objects []Routed) error {
	return x.write(ctx, func(tx *sqlx.Tx) error {
		for _, o := range objects {
			_, err := tx.ExecContext(ctx,
				`INSERT INTO deliveries (object, destination, state, since, due_at) SELECT ?1, value, 'owed', ?2, ?2
					FROM json_each(?3) WHERE true
				ON CONFLICT DO UPDATE SET since = iif(state = 'owed', since, ?2), state = 'owed', failures = 0, due_at = ?2`,
				o.Number, Now(), array(o.To))
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// ErrRetracted means that an object has just been withdrawn.
var ErrRetracted = errors.New("the results have been retracted")

// Retrieved records that a destination is about to get results that it asked for.
func (x *Index) Retrieved(ctx context.Context, destination string, uids []string) (jobs []Job, err error) {
	const results = `FROM json_each(?1) u CROSS JOIN objects o ON o.uid = u.value AND o.kind != 'source'`
	err = x.write(ctx, func(tx *sqlx.Tx) error {
		if jobs, err = list[Job](ctx, tx, selectJobs+`WHERE j.id IN (SELECT o.job_id `+results+`)`, array(uids)); err != nil {
			return err
		}
		for _, job := range jobs {
			if job.State == Retracted {
				return ErrRetracted
			}
		}
		_, err := tx.ExecContext(ctx,
			`INSERT INTO deliveries (object, destination, state, offered, since, due_at) SELECT o.number, ?2, 'retrieved', 1,
				?3, ?3 `+
				results+` WHERE true ON CONFLICT DO UPDATE SET offered = 1`, array(uids), destination, Now())
		return err
	})
	return jobs, err
}

// MakeDue makes what is owed of a series due at once, or with "" all that is owed.
func (x *Index) MakeDue(ctx context.Context, seriesID string) error {
	return x.exec(ctx, `UPDATE deliveries SET due_at = ?1 WHERE state = 'owed' AND due_at > ?1
		AND (?2 = '' OR object IN (SELECT number FROM objects WHERE series_id = ?2))`, Now(), seriesID)
}

// Abandon cancels all that a destination is owed or waits for.
func (x *Index) Abandon(ctx context.Context, destination string) error {
	return x.write(ctx, func(tx *sqlx.Tx) error { return cancel(ctx, tx, `destination = ?`, destination) })
}

// Debts lists who is owed what.
func (x *Index) Debts(ctx context.Context) ([]Debt, error) {
	return list[Debt](ctx, x.db, `SELECT destination, count(*) AS objects, min(since) AS oldest, max(reason) AS reason
		FROM deliveries WHERE state = 'owed' GROUP BY destination`)
}
