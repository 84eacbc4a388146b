package index

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"
)

// Settlement is a series whose senders are done with it.
type Settlement struct {
	Job     Job // the index sets its ID, and may hold it
	Sources []Routed
}

// SettledSize is how much of a series' log has been settled.
func (x *Index) SettledSize(ctx context.Context, seriesID string) (size int64, err error) {
	err = x.db.QueryRowContext(ctx, `SELECT coalesce(max(settled_size), 0) FROM series WHERE id = ?`, seriesID).Scan(&size)
	return size, err
}

// Settle records series and returns each one's new job, or the zero Job where that would
// repeat its last. A job that failed before retryBefore may be repeated.
func (x *Index) Settle(ctx context.Context, settlements []Settlement, retryBefore time.Time) (jobs []Job, err error) {
	err = x.write(ctx, func(tx *sqlx.Tx) error {
		jobs, err = settleAll(ctx, tx, settlements, retryBefore)
		return err
	})
	return jobs, err
}

var errDryRun = errors.New("only a dry run")

// DryRun changes nothing. It returns the ID that Settle would give the first series' job, and all the jobs of its study
// after that.
func (x *Index) DryRun(
	ctx context.Context, settlements []Settlement, retryBefore time.Time,
) (jobID string, study []Job, err error) {
	err = x.write(ctx, func(tx *sqlx.Tx) error {
		jobs, err := settleAll(ctx, tx, settlements, retryBefore)
		if err != nil {
			return err
		}
		jobID = jobs[0].ID
		if study, err = jobsBeside(ctx, tx, jobID); err != nil {
			return err
		}
		return errDryRun
	})
	if errors.Is(err, errDryRun) {
		err = nil
	}
	return jobID, study, err
}

func settleAll(ctx context.Context, tx *sqlx.Tx, settlements []Settlement, retryBefore time.Time) ([]Job, error) {
	jobs := make([]Job, len(settlements))
	for i, s := range settlements {
		_, err := tx.ExecContext(ctx, `INSERT INTO series VALUES (?, ?, ?, ?, ?, NULL)
			ON CONFLICT DO UPDATE SET settled_size = excluded.settled_size, settled_at = excluded.settled_at, kept_since = NULL`,
			s.Job.SeriesID, s.Job.StudyUID, s.Job.SeriesUID, s.Job.LogSize, Now())
		if err != nil {
			return nil, err
		}
		job, repeats, err := settle(ctx, tx, s, retryBefore)
		if err != nil {
			return nil, err
		}
		for k := range s.Sources {
			s.Sources[k].JobID = job.ID
		}
		if err := addObjects(ctx, tx, s.Sources); err != nil {
			return nil, err
		}
		if !repeats {
			jobs[i] = job
		}
	}
	return jobs, nil
}

// settle adds a series' next job, or returns the last if that is the same.
func settle(ctx context.Context, tx *sqlx.Tx, s Settlement, retryBefore time.Time) (j Job, repeats bool, err error) {
	j = s.Job
	earlier, err := seriesJobs(ctx, tx, j.SeriesID)
	if err != nil {
		return j, false, err
	}
	var last Job
	if len(earlier) > 0 {
		last = earlier[len(earlier)-1]
	}
	if last.Key == j.Key && last.Direction == j.Direction && (last.State != Failed || !last.Finished.Before(retryBefore)) {
		return last, true, relocate(ctx, tx, j)
	}
	if err := tx.QueryRowContext(ctx, `SELECT coalesce(max(revision), 0) FROM spent WHERE series_id = ?`, j.SeriesID).
		Scan(&j.Spent); err != nil {
		return j, false, err
	}
	j.ID = j.NextID(earlier)
	if j.State == Queued {
		if j, err = holdIfDoubtful(ctx, tx, j, last, s.Sources); err != nil {
			return j, false, err
		}
	}
	if err := insertJob(ctx, tx, j); err != nil {
		return j, false, err
	}
	for _, old := range earlier {
		if old.Unfinished() && old.SamePatient(j) {
			if err := supersede(ctx, tx, old, j); err != nil {
				return j, false, err
			}
		}
	}
	return j, false, nil
}

// relocate points jobs at a scan that has come again after retention removed it.
func relocate(ctx context.Context, tx *sqlx.Tx, j Job) error {
	_, err := tx.NamedExecContext(ctx, `UPDATE jobs SET log_size = :log_size, search = :search, header = :header
		WHERE series_id = :series_id AND key = :key`, j.row())
	return err
}

func supersede(ctx context.Context, tx *sqlx.Tx, old, next Job) error {
	if _, err := tx.ExecContext(ctx, `UPDATE jobs SET state = ?, reason = '', finished_at = ? WHERE id = ?`, Superseded,
		Now(), old.ID); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `UPDATE objects SET job_id = ? WHERE job_id = ?`, next.ID, old.ID); err != nil {
		return err
	}
	return wakeScans(ctx, tx, next.ID)
}

// holdIfDoubtful holds a job whose scan a rejection note has named, or that is known under another patient's identity.
func holdIfDoubtful(ctx context.Context, tx *sqlx.Tx, j, last Job, sources []Routed) (Job, error) {
	var rejected bool
	if err := tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM rejected WHERE series_id = ?)`, j.SeriesID).
		Scan(&rejected); err != nil {
		return j, err
	}
	if rejected {
		j.State, j.Reason = Held, "a rejection note has named this series"
		return j, nil
	}
	if cleared := last.ID != "" && last.State != Held && last.State != Retracted; cleared && last.SamePatient(j) &&
		(last.Conflict != "" || last.Pixels == j.Pixels) {
		j.Conflict = last.Conflict // An administrator is asked only once.
		return j, nil
	}
	uids := make([]string, len(sources))
	for i, source := range sources {
		uids[i] = source.UID
	}
	for _, sign := range []struct{ what, match, value string }{
		{"instances", `j.series_id = ?`, j.SeriesID},
		{
			"instances", `j.series_id IN (SELECT o.series_id FROM json_each(?) u CROSS JOIN objects o ON o.uid = u.value)`,
			array(uids),
		},
		{"pixels", `j.pixels = nullif(?, '')`, j.Pixels},
	} {
		others, err := list[Job](ctx, tx, selectJobs+`WHERE `+sign.match+`
			AND j.state NOT IN ('held', 'superseded', 'retracted') ORDER BY j.number DESC`, sign.value)
		if err != nil {
			return j, err
		}
		if i := slices.IndexFunc(others, func(other Job) bool { return !other.SamePatient(j) }); i >= 0 {
			j.State, j.Conflict = Held, others[i].ID
			j.Reason = "the same " + sign.what + " came under another patient's identity, as job " + j.Conflict
			break
		}
	}
	return j, nil
}

// Reject records the series that a rejection note names, itself or by their instances, so that whatever more comes of
// them is held. It returns them, or none if the note was settled before.
func (x *Index) Reject(
	ctx context.Context, noteSeriesID, noteUID string, seriesIDs, instanceUIDs []string,
) ([]string, error) {
	return list[string](ctx, x.db, `INSERT OR REPLACE INTO rejected SELECT * FROM (
			SELECT value FROM json_each(?3) UNION SELECT o.series_id
				FROM json_each(?4) u CROSS JOIN objects o ON o.uid = u.value AND o.kind = 'source')
		WHERE NOT EXISTS (SELECT 1 FROM objects WHERE uid = ?2 AND series_id = ?1) RETURNING series_id`, noteSeriesID,
		noteUID, array(seriesIDs), array(instanceUIDs))
}
