package index

import (
	"context"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"dentinel/internal/node/lifecycle"
)

// Scope chooses facts: those of a study, and the jobs of the scans elsewhere that are in conflict with it.
type Scope struct {
	StudyUID string
	// Series, unless it is nil, narrows the study to the scans with these UIDs, and those that bear on their arrival and
	// their analysis. That does not suffice for what people do.
	Series []string
	Scans  []string // further ones, which need not exist
	Pixels []string // hashes, for which the scans that have them are added
}

// Facts returns those of a scope without their objects, to be looked at. They have no rules yet.
func (x *Index) Facts(ctx context.Context, scope Scope) (f *lifecycle.Facts, err error) {
	err = x.transact(ctx, func(tx *sqlx.Tx) error {
		f, err = load(ctx, tx, scope)
		return err
	})
	return f, err
}

// own lists the scans that a change may alter.
func (s Scope) own(ctx context.Context, tx *sqlx.Tx) ([]string, error) {
	if s.Series == nil {
		return list[string](ctx, tx, `SELECT id FROM series WHERE study_uid = ?`, s.StudyUID)
	}
	return list[string](ctx, tx, `SELECT id FROM series WHERE study_uid = ? AND series_uid`+among, s.StudyUID,
		array(s.Series))
}

// bearing lists the scans of a narrowed study on which another's fate may depend: reconstructions that have results or
// were retracted, the first of those that are queued, signed reports, and fragments that get a report.
func (s Scope) bearing(ctx context.Context, tx *sqlx.Tx) ([]string, error) {
	const mostQueued = 32 // A better reconstruction beyond these replaces a report instead of preventing it.
	if s.Series == nil {
		return nil, nil
	}
	return list[string](ctx, tx, `SELECT series_id FROM jobs INDEXED BY jobs_bearing WHERE study_uid = ?1
			AND (signed_by != '' OR fragment AND state IN ('queued', 'refused')
				OR reconstruction != '' AND (revision > 0 OR state = 'retracted'))
		UNION SELECT * FROM (SELECT series_id FROM jobs INDEXED BY jobs_queued_stacks
			WHERE study_uid = ?1 AND state = `+queued+` AND reconstruction != '' ORDER BY number LIMIT ?2)`,
		s.StudyUID, mostQueued)
}

func load(ctx context.Context, tx *sqlx.Tx, scope Scope) (*lifecycle.Facts, error) {
	own, err := scope.own(ctx, tx)
	if err != nil {
		return nil, err
	}
	bearing, err := scope.bearing(ctx, tx)
	if err != nil {
		return nil, err
	}
	const ofOwn = `(SELECT id FROM jobs WHERE series_id IN (SELECT value FROM json_each(?1)))`
	conflicts, err := list[*lifecycle.Conflict](ctx, tx,
		`SELECT job, other, confirmed, other_confirmed AS otherconfirmed, open FROM conflicts
		WHERE job IN `+ofOwn+` OR other IN `+ofOwn+`
		ORDER BY (SELECT number FROM jobs WHERE id = job), (SELECT number FROM jobs WHERE id = other)`, array(own))
	if err != nil {
		return nil, err
	}
	var paired []string
	for _, c := range conflicts {
		paired = append(paired, c.Job, c.Other)
	}
	ids, err := list[string](ctx, tx, `SELECT value FROM json_each(?)
		UNION SELECT j.series_id FROM json_each(?) i CROSS JOIN jobs j ON j.id = i.value
		UNION SELECT j.series_id FROM json_each(?) i CROSS JOIN jobs j ON j.pixels = i.value WHERE i.value != ''`,
		array(slices.Concat(own, bearing, scope.Scans)), array(paired), array(scope.Pixels))
	if err != nil {
		return nil, err
	}
	f := &lifecycle.Facts{Now: time.UnixMilli(time.Now().UnixMilli()), Conflicts: conflicts, Spent: map[string]int{}}
	if f.Jobs, err = listJobs(ctx, tx, `WHERE s.id`+among+`ORDER BY j.number`, array(ids)); err != nil {
		return nil, err
	}
	return f, loadScans(ctx, tx, f, array(ids))
}

// among ends a condition that takes an array.
const among = ` IN (SELECT value FROM json_each(?)) `

func loadScans(ctx context.Context, tx *sqlx.Tx, f *lifecycle.Facts, ids string) error {
	scans, err := list[struct {
		lifecycle.Scan
		OfferKeys Header
	}](ctx, tx, `SELECT id, study_uid AS studyuid, series_uid AS seriesuid, settled_size AS size, offer AS offerkeys
		FROM series WHERE id`+among+`ORDER BY rowid`, ids)
	if err != nil {
		return err
	}
	for _, row := range scans {
		row.Offer = row.OfferKeys.Dataset
		f.Scans = append(f.Scans, &row.Scan)
	}
	spent, err := list[struct {
		ID       string
		Revision int
	}](ctx, tx, `SELECT series_id AS id, revision FROM spent WHERE series_id`+among, ids)
	for _, row := range spent {
		f.Spent[row.ID] = row.Revision
	}
	return err
}

// loadObjects returns the objects of the facts' scans in a study, but the received instances only for its own.
func loadObjects(ctx context.Context, tx *sqlx.Tx, f *lifecycle.Facts, scope Scope) ([]*lifecycle.Object, error) {
	var own, others []string
	for _, j := range f.Jobs {
		if j.StudyUID != scope.StudyUID {
			continue
		} else if scope.Series == nil || slices.Contains(scope.Series, j.SeriesUID) {
			own = append(own, j.ScanID)
		} else {
			others = append(others, j.ID)
		}
	}
	const chosen = ` IN (SELECT number FROM objects WHERE series_id` + among + `UNION ALL
		SELECT number FROM objects INDEXED BY objects_made WHERE kind != 'source' AND job_id` + among + `)`
	objects, err := list[*lifecycle.Object](ctx, tx,
		`SELECT `+objectColumns+` FROM objects o WHERE o.number`+chosen+` ORDER BY o.number`, array(own), array(others))
	if err != nil {
		return nil, err
	}
	byNumber := map[int64]*lifecycle.Object{}
	for _, o := range objects {
		byNumber[o.Number] = o
	}
	deliveries, err := list[struct {
		Object int64
		lifecycle.Delivery
	}](ctx, tx, `SELECT d.object, d.destination, d.state, d.offered, d.rejected FROM deliveries d WHERE d.object`+chosen,
		array(own), array(others))
	for _, d := range deliveries {
		byNumber[d.Object].Deliveries = append(byNumber[d.Object].Deliveries, d.Delivery)
	}
	return objects, err
}
