package index

import (
	"context"
	"database/sql"
	"errors"

	"dentinel/internal/node/datadir"
)

// Object is a stored DICOM file: an instance that was received, or a result.
type Object struct {
	Number     int64  // set by the index
	SeriesID   string // of the scan, also for a result
	JobID      string // empty for what was received
	Kind       string
	Sender     string // of the scan, also for a result
	UID        string
	ClassUID   string
	SeriesUID  string
	Attributes []byte
	datadir.Extent
}

// Routed is an object and the names of the destinations that are to get it.
type Routed struct {
	Object
	To []string
}

const objectColumns = `o.number, o.series_id, coalesce(o.job_id, ''), o.kind, o.sender, o.uid, o.class_uid, o.series_uid, o.attributes,
	o.file, o.start, o.size, o.crc`

func (o *Object) fields() []any {
	return []any{&o.Number, &o.SeriesID, &o.JobID, &o.Kind, &o.Sender, &o.UID, &o.ClassUID, &o.SeriesUID, &o.Attributes,
		&o.File, &o.Offset, &o.Size, &o.CRC}
}

// addObjects passes over those that are known. One of our own results that comes back is owed to nobody.
func addObjects(ctx context.Context, tx *sql.Tx, objects []Routed) error {
	due := now()
	for _, o := range objects {
		err := tx.QueryRowContext(ctx, `INSERT INTO objects VALUES (NULL, ?, nullif(?, ''), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING number`,
			o.SeriesID, o.JobID, o.Kind, o.Sender, o.UID, o.ClassUID, o.SeriesUID, o.Attributes, o.File, o.Offset, o.Size, o.CRC).Scan(&o.Number)
		if errors.Is(err, sql.ErrNoRows) {
			continue
		} else if err != nil {
			return err
		}
		for _, destination := range o.To {
			_, err := tx.ExecContext(ctx, `INSERT INTO deliveries (object, destination, due_at) SELECT ?, ?, ?
				WHERE ? OR NOT EXISTS (SELECT 1 FROM objects WHERE uid = ? AND job_id IS NOT NULL)`, o.Number, destination, due, o.JobID != "", o.UID)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// JobResults lists what a job made.
func (x *Index) JobResults(ctx context.Context, jobID string) ([]Object, error) {
	return list(ctx, x, (*Object).fields, `SELECT `+objectColumns+` FROM objects o WHERE job_id = ? ORDER BY number`, jobID)
}

// Studies lists the UIDs of the studies that have results, newest first.
func (x *Index) Studies(ctx context.Context) ([]string, error) {
	return list(ctx, x, single[string], `SELECT s.study_uid FROM jobs j JOIN series s ON s.id = j.series_id
		WHERE j.revision > 0 AND NOT j.removed GROUP BY s.study_uid ORDER BY max(j.number) DESC`)
}

// StudyResults lists the results of a study, of every revision.
func (x *Index) StudyResults(ctx context.Context, studyUID string) ([]Object, error) {
	return list(ctx, x, (*Object).fields, `SELECT `+objectColumns+` FROM series s JOIN jobs j ON j.series_id = s.id JOIN objects o ON o.job_id = j.id
		WHERE s.study_uid = ? AND NOT j.removed ORDER BY o.number`, studyUID)
}
