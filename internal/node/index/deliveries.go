package index

import (
	"context"
	"time"
)

// MaxDelay is the longest that a delivery can be put off. One that is due later was dated by a clock that has since gone back.
const MaxDelay = 24 * time.Hour

// Delivery is an object that a destination is owed.
type Delivery struct {
	Object
	Notice   bool // it says that a scan was not analysed
	Failures int
}

// Debt is how many objects a destination is owed.
type Debt struct {
	Destination string
	Objects     int
}

// DueSeries lists the series of which a destination is owed something now, those longest due first.
func (x *Index) DueSeries(ctx context.Context, destination string, limit int) ([]string, error) {
	err := x.exec(ctx, `UPDATE deliveries SET due_at = 0 WHERE destination = ? AND state = 'owed' AND due_at > ?`, destination, now()+MaxDelay.Milliseconds())
	if err != nil {
		return nil, err
	}
	return list(ctx, x, single[string], `SELECT DISTINCT o.series_id FROM deliveries d JOIN objects o ON o.number = d.object
		WHERE d.destination = ? AND d.state = 'owed' AND d.due_at <= ? ORDER BY d.due_at LIMIT ?`, destination, now(), limit)
}

// Due lists what a destination is owed now of a series and its results, those that have failed least first.
func (x *Index) Due(ctx context.Context, destination, seriesID string) ([]Delivery, error) {
	fields := func(d *Delivery) []any { return append(d.fields(), &d.Notice, &d.Failures) }
	return list(ctx, x, fields, `SELECT `+objectColumns+`, EXISTS (SELECT 1 FROM jobs WHERE id = o.job_id AND state != 'analysed'), d.failures
		FROM objects o CROSS JOIN deliveries d ON d.object = o.number
		WHERE o.series_id = ? AND d.destination = ? AND d.state = 'owed' AND d.due_at <= ? ORDER BY d.failures, o.number`, seriesID, destination, now())
}

// Delivered records that a destination has taken an object.
func (x *Index) Delivered(ctx context.Context, destination string, object int64) error {
	return x.exec(ctx, `UPDATE deliveries SET state = 'delivered', reason = '', delivered_at = ? WHERE object = ? AND destination = ?`, now(), object, destination)
}

// Postpone records a failed delivery, which stays owed.
func (x *Index) Postpone(ctx context.Context, destination string, object int64, reason string, delay time.Duration) error {
	return x.exec(ctx, `UPDATE deliveries SET failures = failures + 1, reason = ?, due_at = ? WHERE object = ? AND destination = ?`,
		reason, now()+min(delay, MaxDelay).Milliseconds(), object, destination)
}

// Hasten makes everything that is owed due at once, and returns who is owed what.
func (x *Index) Hasten(ctx context.Context) ([]Debt, error) {
	if err := x.exec(ctx, `UPDATE deliveries SET due_at = ?1 WHERE state = 'owed' AND due_at > ?1`, now()); err != nil {
		return nil, err
	}
	fields := func(d *Debt) []any { return []any{&d.Destination, &d.Objects} }
	return list(ctx, x, fields, `SELECT destination, count(*) FROM deliveries WHERE state = 'owed' GROUP BY destination`)
}
