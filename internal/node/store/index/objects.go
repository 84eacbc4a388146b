package index

import (
	"context"
	"database/sql"
	"errors"

	"github.com/jmoiron/sqlx"

	"dentinel/conf"
	"dentinel/internal/node/store/datadir"
)

// Object is a stored DICOM file: an instance that was received, a result, or a rejection note of ours.
type Object struct {
	Number     int64  // set by the index
	SeriesID   string `db:"series_id"` // of the scan, also for a result
	JobID      string `db:"job_id"`    // that made it, or with which it arrived
	Kind       string
	Sender     string // of the scan, also for a result
	UID        string
	ClassUID   string `db:"class_uid"`
	SeriesUID  string `db:"series_uid"`
	Attributes []byte
	datadir.Extent
}

// Standing is what decides whether an object may leave the node.
type Standing struct {
	Object
	State    State // of its job, as are the next two
	Shadow   bool
	Withheld bool
	Signed   bool // it is of a signed report, or was received in a study that has one
}

// Routed is an object and the names of the destinations that are to get it.
type Routed struct {
	Object
	To    []string
	Later []string // once it is signed
}

const (
	objectColumns = `o.number, o.series_id, o.job_id, o.kind, o.sender, o.uid, o.class_uid, o.series_uid, o.attributes,
		o.file, o.start AS "offset", o.size, o.crc`
	// standingColumns need the object's job as j.
	standingColumns = objectColumns + `, j.state, j.shadow, j.withheld, iif(o.kind = 'source', EXISTS (
		SELECT 1 FROM series own JOIN series other USING (study_uid) JOIN jobs k ON k.series_id = other.id
		WHERE own.id = o.series_id AND k.signed_by != '' AND k.state = 'analysed'), j.signed_by != '') AS signed`
	// madeBy selects the results and rejection notes of a job.
	madeBy = `SELECT number FROM objects WHERE job_id = ? AND kind != 'source'`
)

// addObjects skips the objects that the index already has. A result of this node that is sent back to it is owed to
// nobody.
func addObjects(ctx context.Context, tx *sqlx.Tx, objects []Routed) error {
	due := Now()
	for _, o := range objects {
		err := tx.QueryRowContext(ctx,
			`INSERT INTO objects VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING number`,
			o.SeriesID, o.JobID, o.Kind, o.Sender, o.UID, o.ClassUID, o.SeriesUID, o.Attributes, o.File, o.Offset, o.Size,
			o.CRC).Scan(&o.Number)
		if errors.Is(err, sql.ErrNoRows) {
			continue
		} else if err != nil {
			return err
		}
		for _, destination := range o.To {
			_, err := tx.ExecContext(ctx,
				`INSERT INTO deliveries (object, destination, state, since, due_at) SELECT ?1, ?2, 'owed', ?3, ?3
				WHERE ?4 OR NOT EXISTS (SELECT 1 FROM objects WHERE uid = ?5 AND kind != 'source')`, o.Number, destination, due,
				o.Kind != conf.Source, o.UID)
			if err != nil {
				return err
			}
		}
		for _, destination := range o.Later {
			if _, err := tx.ExecContext(ctx,
				`INSERT INTO deliveries (object, destination, state, since, due_at) VALUES (?1, ?2, 'waiting', ?3, ?3)`, o.Number,
				destination, due); err != nil {
				return err
			}
		}
	}
	return nil
}

// JobResults lists what a job made.
func (x *Index) JobResults(ctx context.Context, jobID string) ([]Standing, error) {
	return list[Standing](ctx, x.db, `SELECT `+standingColumns+` FROM jobs j JOIN objects o ON o.job_id = j.id
		WHERE j.id = ? AND o.kind != 'source' ORDER BY o.number`, jobID)
}

// Studies lists the UIDs of the studies that have results, newest first.
func (x *Index) Studies(ctx context.Context) ([]string, error) {
	return list[string](ctx, x.db,
		`SELECT s.study_uid`+fromJobs+
			`WHERE j.revision > 0 AND NOT j.removed GROUP BY s.study_uid ORDER BY max(j.number) DESC`)
}

// StudyResults lists the results of a study, of every revision.
func (x *Index) StudyResults(ctx context.Context, studyUID string) ([]Standing, error) {
	return list[Standing](ctx, x.db, `SELECT `+standingColumns+fromJobs+`JOIN objects o ON o.job_id = j.id
		WHERE s.study_uid = ? AND o.kind != 'source' AND o.attributes IS NOT NULL ORDER BY o.number`, studyUID)
}
