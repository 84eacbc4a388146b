package index

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"
)

// State is how far a job has come.
type State string

// The states of a job.
const (
	Held       State = "held" // until an administrator decides
	Queued     State = "queued"
	Analysed   State = "analysed"
	Refused    State = "refused"
	Failed     State = "failed"
	Skipped    State = "skipped"
	Superseded State = "superseded" // its series changed before it had finished
	Retracted  State = "retracted"
)

// ErrFinished means that a job is no longer queued.
var ErrFinished = errors.New("the job is finished already")

// Job is the analysis of one state of a series, or a signed revision of its results. schema.sql explains the fields.
type Job struct {
	ID             string
	SeriesID       string `db:"series_id"`
	StudyUID       string `db:"study_uid"`
	SeriesUID      string `db:"series_uid"`
	Key            string
	LogSize        int64 `db:"log_size"`
	Instances      int
	Pixels         string
	Header         Header // nil once both the scan and the results are removed
	Sender         string
	Shadow         bool
	Incomplete     bool // possibly
	Direction      string
	Reconstruction string
	State          State
	Reason         string
	Conflict       string
	SignedBy       string `db:"signed_by"`
	Original       string
	Created        Time `db:"created_at"`

	// The index sets the rest.
	Withheld    bool
	Failures    int
	Revision    int
	Spent       int // the last revision of this series before it was deleted
	Successor   string
	Finished    Time `db:"finished_at"`
	Removed     bool // its results
	ScanRemoved bool `db:"scan_removed"`
}

const (
	jobColumns = `j.id, j.series_id, s.study_uid, s.series_uid, j.key, j.log_size, j.instances, j.pixels, j.header,
		j.sender, j.shadow,
		j.incomplete, j.direction, j.reconstruction, j.state, j.reason, j.conflict, j.signed_by, j.original, j.created_at,
			j.withheld, j.failures,
		j.revision, coalesce((SELECT revision FROM spent
			WHERE series_id = s.id), 0) AS spent, j.successor, j.finished_at, j.removed,
		s.settled_size = 0 AS scan_removed`
	fromJobs   = ` FROM jobs j JOIN series s ON s.id = j.series_id `
	selectJobs = `SELECT ` + jobColumns + fromJobs
)

// Current reports whether the job has results that nothing has replaced or withdrawn.
func (j Job) Current() bool { return j.Revision > 0 && j.Successor == "" && j.State != Retracted }

// Unfinished reports whether the job is still to be analysed.
func (j Job) Unfinished() bool { return j.State == Queued || j.State == Held }

// NextID is the ID of a job that follows others in its series. It owes nothing to chance, so a crash does not change
// it.
func (j Job) NextID(earlier []Job) string {
	last := fmt.Sprint(j.Spent)
	if len(earlier) > 0 {
		last = earlier[len(earlier)-1].ID
	}
	sum := sha256.Sum256(fmt.Append(nil, j.SeriesID, j.Key, last))
	return hex.EncodeToString(sum[:8])
}

// jobRow is a job with the columns that are written and never read.
type jobRow struct {
	Job
	Search string
	Done   bool
	Now    Time
}

func (j Job) row() jobRow {
	row := jobRow{Job: j, Done: !j.Unfinished(), Now: Now()}
	if j.Header.Dataset != nil {
		row.Search = j.searchable()
	}
	return row
}

func insertJob(ctx context.Context, tx *sqlx.Tx, j Job) error {
	_, err := tx.NamedExecContext(ctx,
		`INSERT INTO jobs (id, series_id, key, log_size, instances, pixels, sender, shadow, incomplete, direction,
			reconstruction, state, reason, conflict, signed_by, original, created_at, finished_at, search, header)
		VALUES (:id, :series_id, :key, :log_size, :instances, :pixels, :sender, :shadow, :incomplete, :direction,
			:reconstruction, :state, :reason, :conflict, :signed_by, :original, :created_at, iif(:done, :now, NULL), :search,
				:header)`, j.row())
	return err
}

// AddJob queues a job of a series that is settled.
func (x *Index) AddJob(ctx context.Context, j Job) error {
	return x.write(ctx, func(tx *sqlx.Tx) error { return insertJob(ctx, tx, j) })
}

// QueuedJobs lists the oldest jobs that are ready to run.
func (x *Index) QueuedJobs(ctx context.Context, limit int) ([]Job, error) {
	return list[Job](ctx, x.db, selectJobs+`WHERE j.state = 'queued' ORDER BY j.number LIMIT ?`, limit)
}

// Backlog counts the queued jobs, and says when the oldest was made.
func (x *Index) Backlog(ctx context.Context) (int, time.Time, error) {
	var jobs int
	var oldest Time
	err := x.db.QueryRowContext(ctx, `SELECT count(*), min(created_at) FROM jobs WHERE state = 'queued'`).
		Scan(&jobs, &oldest)
	return jobs, oldest.Time, err
}

// JobsBeside lists a job and all others of its study, oldest first.
func (x *Index) JobsBeside(ctx context.Context, jobID string) ([]Job, error) {
	return jobsBeside(ctx, x.db, jobID)
}

func jobsBeside(ctx context.Context, from sqlx.QueryerContext, jobID string) ([]Job, error) {
	return list[Job](ctx, from, selectJobs+`WHERE s.study_uid =
		(SELECT study_uid FROM series WHERE id = (SELECT series_id FROM jobs WHERE id = ?)) ORDER BY j.number`, jobID)
}

// SeriesJobs lists the jobs of a series, oldest first.
func (x *Index) SeriesJobs(ctx context.Context, seriesID string) ([]Job, error) {
	return seriesJobs(ctx, x.db, seriesID)
}

func seriesJobs(ctx context.Context, from sqlx.QueryerContext, seriesID string) ([]Job, error) {
	return list[Job](ctx, from, selectJobs+`WHERE j.series_id = ? ORDER BY j.number`, seriesID)
}

// CountFailure notes that a try at a job failed.
func (x *Index) CountFailure(ctx context.Context, jobID, reason string) error {
	return x.exec(ctx, `UPDATE jobs SET failures = failures + 1, reason = ? WHERE id = ? AND state = ?`, reason,
		jobID, Queued)
}

// Release queues a held job, and lets its scan go on to those who are owed it.
func (x *Index) Release(ctx context.Context, jobID string) error {
	return x.write(ctx, func(tx *sqlx.Tx) error {
		if _, err := tx.ExecContext(ctx, `UPDATE jobs SET state = ?, reason = '' WHERE id = ? AND state = ?`, Queued, jobID,
			Held); err != nil {
			return err
		}
		return wakeScans(ctx, tx, jobID)
	})
}

// Verdict ends a job.
type Verdict struct {
	JobID    string
	State    State
	Reason   string
	Revision int
	Withheld bool
	Shadow   bool
	Replaces []Job
	Results  []Routed
}

// Finish commits a job's results and what is owed of them, or returns ErrFinished.
func (x *Index) Finish(ctx context.Context, v Verdict) error {
	return x.write(ctx, func(tx *sqlx.Tx) error { return finish(ctx, tx, v) })
}

// AddSigned commits a signed revision as a job of its own.
func (x *Index) AddSigned(ctx context.Context, j Job, v Verdict) error {
	return x.write(ctx, func(tx *sqlx.Tx) error {
		j.State = Queued
		if err := insertJob(ctx, tx, j); err != nil {
			return err
		}
		if err := finish(ctx, tx, v); err != nil {
			return err
		}
		return wakeScans(ctx, tx, j.ID)
	})
}

func finish(ctx context.Context, tx *sqlx.Tx, v Verdict) error {
	err := tx.QueryRowContext(ctx,
		`UPDATE jobs SET state = ?, reason = ?, revision = ?, withheld = ?, shadow = shadow OR ?, finished_at = ?
		WHERE id = ? AND state = ? RETURNING id`, v.State, v.Reason, v.Revision, v.Withheld, v.Shadow, Now(), v.JobID,
		Queued).Scan(new(string))
	if errors.Is(err, sql.ErrNoRows) {
		return ErrFinished
	} else if err != nil {
		return err
	}
	for _, old := range v.Replaces {
		if _, err := tx.ExecContext(ctx, `UPDATE jobs SET successor = ? WHERE id = ?`, v.JobID, old.ID); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx,
			`DELETE FROM deliveries WHERE state = 'waiting' AND NOT offered AND object IN (`+madeBy+`)`, old.ID)
		if err != nil {
			return err
		}
		if err := cancel(ctx, tx, `state = 'waiting' AND object IN (`+madeBy+`)`, old.ID); err != nil {
			return err
		}
	}
	return addObjects(ctx, tx, v.Results)
}
