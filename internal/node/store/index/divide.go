package index

import (
	"context"
	"slices"

	"github.com/jmoiron/sqlx"
)

// Share is one patient's part of a series that format 1 kept as a single scan.
type Share struct {
	ScanID  string
	Log     string            // the file that now has its instances, at the offsets that they had
	Offsets []int64           // of those instances
	Jobs    []string          // oldest first
	Keys    map[string]string // of the jobs whose instances the node still has, counting this patient's alone
}

// Divide gives each share its own scan. One of them may keep the ID that they had together. It may be run again.
func (x *Index) Divide(ctx context.Context, scanID string, shares []Share) error {
	return x.write(ctx, func(tx *sqlx.Tx) error {
		w := writer{ctx: ctx, tx: tx}
		for _, s := range shares {
			const instances = ` WHERE series_id = ?1 AND kind = 'source' AND start IN (SELECT value FROM json_each(?2))`
			if len(s.Jobs) == 0 { // It was overwritten before it had a job, and is settled now.
				w.exec(`DELETE FROM objects`+instances, scanID, array(s.Offsets))
				continue
			}
			jobs := array(s.Jobs)
			w.exec(`INSERT OR IGNORE INTO series SELECT ?, study_uid, series_uid, iif(?, settled_size, 0), settled_at,
				kept_since, NULL FROM series WHERE id = ?`, s.ScanID, len(s.Offsets) > 0, scanID)
			w.exec(`UPDATE jobs SET series_id = ? WHERE id`+among, s.ScanID, jobs)
			w.exec(`UPDATE audit SET series_id = ? WHERE series_id = ? AND job_id`+among, s.ScanID, scanID, jobs)
			w.exec(`UPDATE objects SET series_id = ? WHERE kind != 'source' AND job_id`+among, s.ScanID, jobs)
			w.exec(`UPDATE objects SET series_id = ?3, file = ?4,
				job_id = iif(job_id IN (SELECT value FROM json_each(?5)), job_id, ?6)`+instances,
				scanID, array(s.Offsets), s.ScanID, s.Log, jobs, s.Jobs[len(s.Jobs)-1])
			for id, key := range s.Keys {
				w.exec(`UPDATE jobs SET key = ? WHERE id = ?`, key, id)
			}
		}
		if slices.ContainsFunc(shares, func(s Share) bool { return s.ScanID == scanID && s.Offsets == nil }) {
			w.exec(`UPDATE series SET settled_size = 0 WHERE id = ?`, scanID)
		}
		return w.err
	})
}
