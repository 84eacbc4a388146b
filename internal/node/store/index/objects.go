package index

import (
	"context"

	"dentinel/internal/node/lifecycle"
)

const objectColumns = `o.number, o.series_id AS scanid, o.job_id AS jobid, o.kind, o.sender, o.uid,
	o.class_uid AS classuid, o.series_uid AS seriesuid, o.attributes, o.file, o.start AS "offset", o.size, o.crc`

// JobResults lists what a job made, with the rejection notes in its folder. The objects have no deliveries.
func (x *Index) JobResults(ctx context.Context, jobID string) ([]lifecycle.Object, error) {
	return list[lifecycle.Object](ctx, x.db,
		`SELECT `+objectColumns+` FROM objects o WHERE o.job_id = ? AND o.kind != 'source' ORDER BY o.number`, jobID)
}

// Studies lists the UIDs of the studies that have results, newest first.
func (x *Index) Studies(ctx context.Context) ([]string, error) {
	return list[string](ctx, x.db,
		`SELECT s.study_uid`+fromJobs+
			`WHERE j.revision > 0 AND NOT j.removed GROUP BY s.study_uid ORDER BY max(j.number) DESC`)
}

// StudyResults lists the results of a study, of every revision. The objects have no deliveries.
func (x *Index) StudyResults(ctx context.Context, studyUID string) ([]lifecycle.Object, error) {
	return list[lifecycle.Object](ctx, x.db, `SELECT `+objectColumns+fromJobs+`JOIN objects o ON o.job_id = j.id
		WHERE s.study_uid = ? AND o.kind != 'source' AND o.attributes IS NOT NULL ORDER BY o.number`, studyUID)
}

// Sharing lists the scans that have received an instance with one of some UIDs.
func (x *Index) Sharing(ctx context.Context, uids []string) ([]string, error) {
	return list[string](ctx, x.db, `SELECT DISTINCT o.series_id
		FROM json_each(?) u CROSS JOIN objects o ON o.uid = u.value AND o.kind = 'source'`, array(uids))
}

// Makers lists the scans that have a result or a rejection note with one of some UIDs.
func (x *Index) Makers(ctx context.Context, uids []string) ([]string, error) {
	return list[string](ctx, x.db, `SELECT DISTINCT o.series_id
		FROM json_each(?) u CROSS JOIN objects o ON o.uid = u.value AND o.kind != 'source'`, array(uids))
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
	return list[Holding](ctx, x.db, `WITH out AS (
			SELECT o.number, o.kind, o.series_uid, d.destination, d.state, d.offered, d.rejected
			FROM json_each(?) i CROSS JOIN objects o ON o.job_id = i.value CROSS JOIN deliveries d ON d.object = o.number)
		SELECT destination, kind, series_uid, count(*) AS objects, coalesce((SELECT state FROM out note
			WHERE note.kind = 'rejection' AND note.destination = out.destination AND out.rejected
			ORDER BY note.number DESC), 'none') AS note
		FROM out WHERE offered AND kind != 'rejection' GROUP BY destination, series_uid ORDER BY destination, min(number)`,
		array(jobIDs))
}
