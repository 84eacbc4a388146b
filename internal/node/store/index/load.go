package index

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"dentinel/internal/node/lifecycle"
)

// Scope chooses facts: those of a study, and the jobs of the scans elsewhere that are in conflict with it.
type Scope struct {
	StudyUID string
	Scans    []string // further ones, which need not exist
	Pixels   []string // hashes, for which the scans that have them are added
}

// Facts returns those of a scope without their objects, to be looked at. They have no rules yet.
func (x *Index) Facts(ctx context.Context, scope Scope) (f *lifecycle.Facts, err error) {
	err = x.transact(ctx, func(tx *sqlx.Tx) error {
		f, err = load(ctx, tx, scope)
		return err
	})
	return f, err
}

func load(ctx context.Context, tx *sqlx.Tx, scope Scope) (*lifecycle.Facts, error) {
	const ofStudy = `(SELECT j.id` + fromJobs + `WHERE s.study_uid = ?1)`
	conflicts, err := list[*lifecycle.Conflict](ctx, tx,
		`SELECT job, other, confirmed, other_confirmed AS otherconfirmed, open FROM conflicts
		WHERE job IN `+ofStudy+` OR other IN `+ofStudy+`
		ORDER BY (SELECT number FROM jobs WHERE id = job), (SELECT number FROM jobs WHERE id = other)`, scope.StudyUID)
	if err != nil {
		return nil, err
	}
	var paired []string
	for _, c := range conflicts {
		paired = append(paired, c.Job, c.Other)
	}
	ids, err := list[string](ctx, tx, `SELECT id FROM series WHERE study_uid = ? UNION SELECT value FROM json_each(?)
		UNION SELECT j.series_id FROM json_each(?) i CROSS JOIN jobs j ON j.id = i.value
		UNION SELECT j.series_id FROM json_each(?) i CROSS JOIN jobs j ON j.pixels = i.value WHERE i.value != ''`,
		scope.StudyUID, array(scope.Scans), array(paired), array(scope.Pixels))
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

func loadObjects(ctx context.Context, tx *sqlx.Tx, studyUID string) ([]*lifecycle.Object, error) {
	const ofStudy = ` FROM series s CROSS JOIN objects o ON o.series_id = s.id `
	objects, err := list[*lifecycle.Object](ctx, tx,
		`SELECT `+objectColumns+ofStudy+`WHERE s.study_uid = ? ORDER BY o.number`, studyUID)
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
	}](ctx, tx, `SELECT d.object, d.destination, d.state, d.offered, d.rejected`+ofStudy+
		`CROSS JOIN deliveries d ON d.object = o.number WHERE s.study_uid = ?`, studyUID)
	for _, d := range deliveries {
		byNumber[d.Object].Deliveries = append(byNumber[d.Object].Deliveries, d.Delivery)
	}
	return objects, err
}
