package index

import (
	"context"

	"github.com/jmoiron/sqlx"
)

// Copy is an object that a destination has, or may have.
type Copy struct {
	Object
	Destination string
}

// Retract withdraws jobs in one transaction: it cancels what is still to go, and stores the rejection
// notes that write makes of the results that are out. Write must not use the index.
func (x *Index) Retract(
	ctx context.Context, jobIDs []string, reason string, write func([]Copy) ([]Routed, error),
) error {
	const chosen = ` IN (SELECT value FROM json_each(?))`
	ids := array(jobIDs)
	return x.write(ctx, func(tx *sqlx.Tx) error {
		_, err := tx.ExecContext(ctx,
			`UPDATE jobs SET state = ?, reason = ?, finished_at = coalesce(finished_at, ?) WHERE id`+chosen, Retracted,
			reason, Now(), ids)
		if err != nil {
			return err
		}
		if err := cancel(ctx, tx, `object IN (SELECT number FROM objects WHERE job_id`+chosen+`)`, ids); err != nil {
			return err
		}
		copies, err := list[Copy](ctx, tx, `SELECT `+objectColumns+`, d.destination
			FROM objects o CROSS JOIN deliveries d ON d.object = o.number WHERE o.job_id`+chosen+
			` AND o.kind != 'source' AND d.offered ORDER BY o.number`, ids)
		if err != nil {
			return err
		}
		notes, err := write(copies)
		if err != nil {
			return err
		}
		for _, note := range notes { // Its folder may have been made anew.
			if _, err := tx.ExecContext(ctx, `UPDATE jobs SET removed = 0, kept_since = NULL WHERE id = ?`,
				note.JobID); err != nil {
				return err
			}
		}
		return addObjects(ctx, tx, notes)
	})
}

// Holding is what a destination has, or may have, of one series of objects.
type Holding struct {
	Destination string
	Kind        string
	SeriesUID   string `db:"series_uid"`
	Objects     int
	Note        string // the state of the last rejection note to the destination, or none
}

// Holdings lists what has left the node of some jobs, and of the instances that they came with.
func (x *Index) Holdings(ctx context.Context, jobIDs []string) ([]Holding, error) {
	return list[Holding](ctx, x.db,
		`WITH out AS (SELECT o.number, o.kind, o.series_uid, d.destination, d.state, d.offered, j.state = 'retracted' AS
			retracted
			FROM json_each(?) i CROSS JOIN jobs j ON j.id = i.value CROSS JOIN objects o ON o.job_id = j.id CROSS
				JOIN deliveries d ON d.object = o.number)
		SELECT destination, kind, series_uid, count(*) AS objects, coalesce((SELECT state FROM out note
			WHERE note.kind = 'rejection' AND note.destination = out.destination AND out.kind != 'source'
				AND out.retracted ORDER BY note.number DESC), 'none') AS note
		FROM out WHERE offered AND kind != 'rejection' GROUP BY destination, series_uid ORDER BY destination, min(number)`,
		array(jobIDs))
}
