package index

import (
	"cmp"
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"dentinel/internal/node/lifecycle"
)

// jobRow is a job as its table has it.
type jobRow struct {
	lifecycle.Job
	QueryKeys             Header
	CreatedAt, FinishedAt Time
	Search                string // is never read
}

const (
	jobColumns = `j.id, j.series_id AS scanid, s.study_uid AS studyuid, s.series_uid AS seriesuid, j.key,
		j.log_size AS logsize, j.instances, j.pixels, j.header AS querykeys, j.corrected, j.sender, j.shadow, j.incomplete,
		j.direction, j.reconstruction, j.state, j.reason, j.rejection, j.failures, j.created_at AS createdat,
		j.finished_at AS finishedat, j.revision, j.successor, j.withheld, j.signed_by AS signedby, j.original, j.reissues,
		j.removed, j.fragment`
	fromJobs = ` FROM jobs j JOIN series s ON s.id = j.series_id `

	// The columns that the update leaves out never change.
	saveJob = `INSERT INTO jobs (id, series_id, key, log_size, instances, pixels, header, search, corrected, sender,
			shadow, incomplete, direction, reconstruction, state, reason, rejection, failures, created_at, finished_at,
			revision, successor, withheld, signed_by, original, reissues, removed, study_uid, fragment)
		VALUES (:id, :scanid, :key, :logsize, :instances, :pixels, :querykeys, :search, :corrected, :sender, :shadow,
			:incomplete, :direction, :reconstruction, :state, :reason, :rejection, :failures, :createdat, :finishedat, :revision,
			:successor, :withheld, :signedby, :original, :reissues, :removed, :studyuid, :fragment)
		ON CONFLICT (id) DO UPDATE SET log_size = :logsize, header = :querykeys, search = :search, corrected = :corrected,
			shadow = :shadow, state = :state, reason = :reason, rejection = :rejection, failures = :failures,
			finished_at = :finishedat, revision = :revision, successor = :successor, withheld = :withheld,
			removed = :removed, kept_since = iif(removed AND NOT :removed, NULL, kept_since)`
)

func rowOf(j *lifecycle.Job) jobRow {
	return jobRow{*j, Header{j.Header}, Time{j.Created}, Time{j.Finished}, searchable(j)}
}

func (r jobRow) job() *lifecycle.Job {
	r.Header, r.Created, r.Finished = r.QueryKeys.Dataset, r.CreatedAt.Time, r.FinishedAt.Time
	return &r.Job
}

// listJobs takes the end of a statement, in which the job is j and its scan is s.
func listJobs(ctx context.Context, from sqlx.QueryerContext, rest string, args ...any) ([]*lifecycle.Job, error) {
	rows, err := list[jobRow](ctx, from, `SELECT `+jobColumns+fromJobs+rest, args...)
	jobs := make([]*lifecycle.Job, len(rows))
	for i, row := range rows {
		jobs[i] = row.job()
	}
	return jobs, err
}

// QueuedJobs lists the oldest jobs that are ready to run. So that one study with many does not hide the others, it adds
// the oldest job of as many studies.
func (x *Index) QueuedJobs(ctx context.Context, limit int) ([]*lifecycle.Job, error) {
	const ready = ` FROM jobs WHERE state = ` + queued
	return listJobs(ctx, x.db, `WHERE j.number IN (WITH RECURSIVE studies (uid) AS (SELECT min(study_uid)`+ready+`
			UNION ALL SELECT (SELECT min(study_uid)`+ready+` AND study_uid > uid) FROM studies WHERE uid IS NOT NULL LIMIT ?1)
		SELECT (SELECT min(number)`+ready+` AND study_uid = uid) FROM studies
		UNION SELECT * FROM (SELECT number`+ready+` ORDER BY number LIMIT ?1)) ORDER BY j.number`, limit)
}

// Backlog counts the queued jobs, and says when the oldest was made.
func (x *Index) Backlog(ctx context.Context) (int, time.Time, error) {
	var jobs int
	var oldest Time
	err := x.db.QueryRowContext(ctx, `SELECT count(*), min(created_at) FROM jobs WHERE state = `+queued).
		Scan(&jobs, &oldest)
	return jobs, oldest.Time, err
}

// JobIDs lists those of all jobs.
func (x *Index) JobIDs(ctx context.Context) ([]string, error) {
	return list[string](ctx, x.db, `SELECT id FROM jobs`)
}

// StudyOf returns the study UID of a job or a scan.
func (x *Index) StudyOf(ctx context.Context, id string) (string, error) {
	uids, err := list[string](ctx, x.db,
		`SELECT study_uid FROM series WHERE id IN (?1, (SELECT series_id FROM jobs WHERE id = ?1))`, id)
	if err != nil || len(uids) == 0 {
		return "", cmp.Or(err, ErrNotFound)
	}
	return uids[0], nil
}

// ScopeOf returns the scope that is narrowed to a job's series.
func (x *Index) ScopeOf(ctx context.Context, jobID string) (Scope, error) {
	rows, err := list[struct{ Study, Series string }](ctx, x.db,
		`SELECT s.study_uid AS study, s.series_uid AS series`+fromJobs+`WHERE j.id = ?`, jobID)
	if err != nil || len(rows) == 0 {
		return Scope{}, cmp.Or(err, ErrNotFound)
	}
	return Scope{StudyUID: rows[0].Study, Series: []string{rows[0].Series}}, nil
}

// SettledSize is how much of a scan's log has been settled.
func (x *Index) SettledSize(ctx context.Context, scanID string) (size int64, err error) {
	err = x.db.GetContext(ctx, &size, `SELECT coalesce(max(settled_size), 0) FROM series WHERE id = ?`, scanID)
	return size, err
}

// KnownScans lists those of a series that still have patient details, oldest first.
func (x *Index) KnownScans(ctx context.Context, studyUID, seriesUID string) (known []lifecycle.Known, err error) {
	jobs, err := listJobs(ctx, x.db, `WHERE s.study_uid = ? AND s.series_uid = ? AND j.number = `+head+`
		AND j.header IS NOT NULL ORDER BY s.rowid`, studyUID, seriesUID)
	for _, j := range jobs {
		known = append(known, lifecycle.Known{ID: j.ScanID, Identity: j.Identity()})
	}
	return known, err
}
