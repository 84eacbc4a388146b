package index

import (
	"context"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"

	"dentinel/conf"
	"dentinel/internal/node/lifecycle"
)

// MaxDelay is the longest that a delivery can be put off. One that is due later was dated by a clock that has since
// gone back.
const MaxDelay = 24 * time.Hour

const (
	// withDelivery is followed by a state, and selects from the objects, as o, that have a delivery, as d, in it.
	withDelivery = ` FROM deliveries d CROSS JOIN objects o ON o.number = d.object WHERE d.state = `
	unpaused     = ` AND NOT (SELECT paused FROM delivery) `
)

// Delivery is an object that a destination is owed.
type Delivery struct {
	lifecycle.Object
	Failures int
	Since    Time
}

// Debt is what a destination is owed.
type Debt struct {
	Destination string
	Objects     int
	Oldest      Time
	Reason      string // of the latest failure, if there was one
}

// Paused reports whether all delivery is paused.
func (x *Index) Paused(ctx context.Context) (paused bool, err error) {
	err = x.db.GetContext(ctx, &paused, `SELECT paused FROM delivery`)
	return paused, err
}

// Pause stops or resumes all delivery.
func (x *Index) Pause(ctx context.Context, paused bool) error {
	return x.write(ctx, func(tx *sqlx.Tx) error {
		_, err := tx.ExecContext(ctx, `UPDATE delivery SET paused = ?`, paused)
		return err
	})
}

// A Route is the way of one class of objects to a destination: its results, or the received objects that it is
// forwarded.
type Route struct {
	Destination string
	Forwards    bool
}

// holds is the condition for a route's deliveries, as d, with the destination as parameter ?1. The class is a literal,
// so that a partial index can serve.
func (r Route) holds() string {
	if r.Forwards {
		return ` AND d.destination = ?1 AND d.source = 1`
	}
	return ` AND d.destination = ?1 AND d.source = 0`
}

// DueScans lists the scans of which something is due on a route, those longest due first.
func (x *Index) DueScans(ctx context.Context, r Route, limit int) ([]string, error) {
	err := x.exec(ctx, `UPDATE deliveries SET due_at = 0 WHERE destination = ? AND state = `+owed+` AND due_at > ?`,
		r.Destination, Time{time.Now().Add(MaxDelay)})
	if err != nil {
		return nil, err
	}
	return list[string](ctx, x.db, `SELECT DISTINCT o.series_id`+withDelivery+owed+r.holds()+
		` AND d.due_at <= ?2`+unpaused+`ORDER BY d.due_at LIMIT ?3`, r.Destination, Now(), limit)
}

// Due lists what is due of a scan on a route, those that have failed least first.
func (x *Index) Due(ctx context.Context, r Route, scanID string) ([]Delivery, error) {
	return list[Delivery](ctx, x.db, `SELECT `+objectColumns+`, d.failures, d.since
		FROM objects o CROSS JOIN deliveries d ON d.object = o.number
		WHERE d.state = `+owed+r.holds()+` AND o.series_id = ?2 AND d.due_at <= ?3`+unpaused+
		`ORDER BY d.failures, o.number`, r.Destination, scanID, Now())
}

// GivesWay reports whether a route that forwards has to wait for results that have not been tried yet.
func (x *Index) GivesWay(ctx context.Context, r Route) (bool, error) {
	if !r.Forwards {
		return false, nil
	}
	found, err := list[int](ctx, x.db, `SELECT 1 FROM deliveries d WHERE d.state = `+owed+Route{}.holds()+
		` AND d.due_at <= ?2 AND d.failures = 0 LIMIT 1`, r.Destination, Now())
	return found != nil, err
}

// Offer reports whether an object is still to be sent. If a result is, a retraction from now on counts the destination
// as having it.
func (x *Index) Offer(ctx context.Context, destination string, o lifecycle.Object) (bool, error) {
	const still = ` WHERE object = ? AND destination = ? AND state = ` + owed + unpaused
	if o.Kind == conf.Source { // Writing nothing saves a sync for each instance.
		found, err := list[int](ctx, x.db, `SELECT 1 FROM deliveries`+still, o.Number, destination)
		return found != nil, err
	}
	var found []int
	err := x.write(ctx, func(tx *sqlx.Tx) (err error) {
		found, err = list[int](ctx, tx, `UPDATE deliveries SET offered = 1`+still+`RETURNING 1`, o.Number, destination)
		return err
	})
	return found != nil, err
}

// Delivered records that a destination has taken an object.
func (x *Index) Delivered(ctx context.Context, destination string, object int64) error {
	return x.exec(ctx, `UPDATE deliveries SET state = `+taken+`, offered = 1, reason = '', since = ?
		WHERE object = ? AND destination = ?`, Now(), object, destination)
}

// Postpone records a failed delivery, which stays owed.
func (x *Index) Postpone(
	ctx context.Context, destination string, object int64, reason string, delay time.Duration,
) error {
	return x.exec(ctx, `UPDATE deliveries SET failures = failures + 1, reason = ?, failed_at = ?, due_at = ?
		WHERE object = ? AND destination = ? AND state = `+owed,
		reason, Now(), Time{time.Now().Add(min(delay, MaxDelay))}, object, destination)
}

// PutOff delays all that is owed of a scan on a route, which also puts it behind the other scans.
func (x *Index) PutOff(ctx context.Context, r Route, scanID, reason string, delay time.Duration) error {
	return x.exec(ctx, `UPDATE deliveries AS d SET reason = ?3, failed_at = ?4, due_at = ?5
		WHERE d.state = `+owed+r.holds()+` AND +d.due_at <= ?5
		AND d.object IN (SELECT number FROM objects WHERE series_id = ?2)`,
		r.Destination, scanID, reason, Now(), Time{time.Now().Add(min(delay, MaxDelay))})
}

// Unreachable records why nothing that is due gets to a destination.
func (x *Index) Unreachable(ctx context.Context, destination, reason string) error {
	return x.exec(ctx, `UPDATE deliveries SET reason = ?1, failed_at = ?3
		WHERE destination = ?2 AND state = `+owed+` AND due_at <= ?3 AND reason != ?1`, reason, destination, Now())
}

// ErrRetracted means that an object has just been withdrawn.
var ErrRetracted = errors.New("the results have been retracted")

// Retrieved records that a destination is about to get results that it asked for.
func (x *Index) Retrieved(ctx context.Context, destination string, uids []string) (jobs []*lifecycle.Job, err error) {
	const results = `FROM json_each(?1) u CROSS JOIN objects o ON o.uid = u.value AND o.kind != 'source'`
	err = x.write(ctx, func(tx *sqlx.Tx) error {
		if jobs, err = listJobs(ctx, tx, `WHERE j.id IN (SELECT o.job_id `+results+`)`, array(uids)); err != nil {
			return err
		}
		for _, job := range jobs {
			if job.State == lifecycle.Retracted {
				return ErrRetracted
			}
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO deliveries (object, destination, state, offered, since, due_at)
			SELECT o.number, ?2, `+retrieved+`, 1, ?3, ?3 `+results+` WHERE true ON CONFLICT DO UPDATE SET offered = 1`,
			array(uids), destination, Now())
		return err
	})
	return jobs, err
}

// MakeDue makes what is owed of a scan due at once, or with "" all that is owed.
func (x *Index) MakeDue(ctx context.Context, scanID string) error {
	return x.exec(ctx, `UPDATE deliveries SET due_at = ?1 WHERE state = `+owed+` AND due_at > ?1
		AND (?2 = '' OR object IN (SELECT number FROM objects WHERE series_id = ?2))`, Now(), scanID)
}

// latestReason is that of the latest failure in a group of deliveries, as d. The time goes before it for max to
// compare.
const latestReason = `coalesce(substr(max(iif(d.reason = '', NULL, format('%020d%s', d.failed_at, d.reason))), 21), '')`

// Debts lists who is owed what.
func (x *Index) Debts(ctx context.Context) ([]Debt, error) {
	return list[Debt](ctx, x.db, `SELECT destination, count(*) AS objects, min(since) AS oldest, `+latestReason+` AS reason
		FROM deliveries d WHERE state = `+owed+` GROUP BY destination`)
}
