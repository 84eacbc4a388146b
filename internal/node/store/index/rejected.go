package index

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"dentinel/internal/node/lifecycle"

	"github.com/jmoiron/sqlx"
)

// seriesKey stands for a series in the table of rejected ones, under whichever patient it may come.
func seriesKey(studyUID, seriesUID string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", studyUID, seriesUID))
	return hex.EncodeToString(sum[:12])
}

// Rejected reports whether an incoming rejection note has named a series.
func (x *Index) Rejected(ctx context.Context, studyUID, seriesUID string) (rejected bool, err error) {
	err = x.db.GetContext(ctx, &rejected, `SELECT EXISTS (SELECT 1 FROM rejected WHERE series_id = ?)`,
		seriesKey(studyUID, seriesUID))
	return rejected, err
}

// Reject records the series that a rejection note names, itself or by their instances, and returns the last job of each
// of their scans.
func (x *Index) Reject(
	ctx context.Context, studyUID string, seriesUIDs, instanceUIDs []string,
) (jobs []*lifecycle.Job, err error) {
	sharing, err := x.Sharing(ctx, instanceUIDs)
	if err != nil {
		return nil, err
	}
	err = x.write(ctx, func(tx *sqlx.Tx) error {
		jobs, err = listJobs(ctx, tx, `WHERE j.number = `+head+` AND s.id IN (SELECT value FROM json_each(?)
			UNION SELECT id FROM series WHERE study_uid = ? AND series_uid`+among+`)`,
			array(sharing), studyUID, array(seriesUIDs))
		if err != nil {
			return err
		}
		var keys []string
		for _, uid := range seriesUIDs {
			keys = append(keys, seriesKey(studyUID, uid))
		}
		for _, j := range jobs {
			keys = append(keys, seriesKey(j.StudyUID, j.SeriesUID))
		}
		_, err = tx.ExecContext(ctx, `INSERT OR IGNORE INTO rejected SELECT value FROM json_each(?)`, array(keys))
		return err
	})
	return jobs, err
}
