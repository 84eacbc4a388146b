package index

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"dentinel/internal/dicom"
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
	SeriesID       string
	StudyUID       string
	SeriesUID      string
	Key            string
	LogSize        int64
	Instances      int
	Pixels         string
	Header         *dicom.Dataset // nil once both the scan and the results are removed
	Sender         string
	Shadow         bool
	Incomplete     bool // possibly
	Direction      string
	Reconstruction string
	State          State
	Reason         string
	Conflict       string
	SignedBy       string
	Original       string
	Created        time.Time

	// The index sets the rest.
	Withheld    bool
	Failures    int
	Revision    int
	Spent       int // the last revision of this series before it was deleted
	Successor   string
	Finished    time.Time
	Removed     bool // its results
	ScanRemoved bool
}

const (
	jobColumns = `j.id, j.series_id, s.study_uid, s.series_uid, j.key, j.log_size, j.instances, j.pixels, j.header, j.sender, j.shadow,
		j.incomplete, j.direction, j.reconstruction, j.state, j.reason, j.conflict, j.signed_by, j.original, j.created_at, j.withheld, j.failures,
		j.revision, coalesce((SELECT revision FROM spent WHERE series_id = s.id), 0), j.successor, j.finished_at, j.removed, s.settled_size = 0`
	fromJobs   = ` FROM jobs j JOIN series s ON s.id = j.series_id `
	selectJobs = `SELECT ` + jobColumns + fromJobs
)

func (j *Job) fields() []any {
	return []any{&j.ID, &j.SeriesID, &j.StudyUID, &j.SeriesUID, &j.Key, &j.LogSize, &j.Instances, &j.Pixels, keys{&j.Header}, &j.Sender, &j.Shadow,
		&j.Incomplete, &j.Direction, &j.Reconstruction, &j.State, &j.Reason, &j.Conflict, &j.SignedBy, &j.Original, instant{&j.Created}, &j.Withheld, &j.Failures,
		&j.Revision, &j.Spent, &j.Successor, instant{&j.Finished}, &j.Removed, &j.ScanRemoved}
}

// Current reports whether the job has results that nothing has replaced or withdrawn.
func (j Job) Current() bool { return j.Revision > 0 && j.Successor == "" && j.State != Retracted }

// Unfinished reports whether the job is still to be analysed.
func (j Job) Unfinished() bool { return j.State == Queued || j.State == Held }

// NextID is the ID of a job that follows others in its series. It owes nothing to chance, so a crash does not change it.
func (j Job) NextID(earlier []Job) string {
	last := fmt.Sprint(j.Spent)
	if len(earlier) > 0 {
		last = earlier[len(earlier)-1].ID
	}
	sum := sha256.Sum256(fmt.Append(nil, j.SeriesID, j.Key, last))
	return hex.EncodeToString(sum[:8])
}

func insertJob(ctx context.Context, tx *sql.Tx, j Job) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO jobs (id, series_id, key, log_size, instances, pixels, sender, shadow, incomplete, direction, reconstruction,
			state, reason, conflict, signed_by, original, created_at, finished_at, search, header)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		append([]any{j.ID, j.SeriesID, j.Key, j.LogSize, j.Instances, j.Pixels, j.Sender, j.Shadow, j.Incomplete, j.Direction, j.Reconstruction,
			j.State, j.Reason, j.Conflict, j.SignedBy, j.Original, j.Created.UnixMilli(), sql.NullInt64{Int64: now(), Valid: !j.Unfinished()},
		}, j.patientColumns()...)...)
	return err
}

// AddJob queues a job of a series that is settled.
func (x *Index) AddJob(ctx context.Context, j Job) error {
	return x.write(ctx, func(tx *sql.Tx) error { return insertJob(ctx, tx, j) })
}

// QueuedJobs lists the oldest jobs that are ready to run.
func (x *Index) QueuedJobs(ctx context.Context, limit int) ([]Job, error) {
	return list(ctx, x, (*Job).fields, selectJobs+`WHERE j.state = 'queued' ORDER BY j.number LIMIT ?`, limit)
}

// Backlog counts the queued jobs, and says when the oldest was made.
func (x *Index) Backlog(ctx context.Context) (jobs int, oldest time.Time, err error) {
	err = x.db.QueryRowContext(ctx, `SELECT count(*), min(created_at) FROM jobs WHERE state = 'queued'`).Scan(&jobs, instant{&oldest})
	return jobs, oldest, err
}

// JobsBeside lists a job and all others of its study, oldest first.
func (x *Index) JobsBeside(ctx context.Context, jobID string) ([]Job, error) {
	return jobsBeside(ctx, x.db, jobID)
}

func jobsBeside(ctx context.Context, from reader, jobID string) ([]Job, error) {
	return listIn(ctx, from, (*Job).fields, selectJobs+`WHERE s.study_uid =
		(SELECT study_uid FROM series WHERE id = (SELECT series_id FROM jobs WHERE id = ?)) ORDER BY j.number`, jobID)
}

// SeriesJobs lists the jobs of a series, oldest first.
func (x *Index) SeriesJobs(ctx context.Context, seriesID string) ([]Job, error) {
	return seriesJobs(ctx, x.db, seriesID)
}

func seriesJobs(ctx context.Context, from reader, seriesID string) ([]Job, error) {
	return listIn(ctx, from, (*Job).fields, selectJobs+`WHERE j.series_id = ? ORDER BY j.number`, seriesID)
}

// CountFailure notes that a try at a job failed.
func (x *Index) CountFailure(ctx context.Context, jobID, reason string) error {
	return x.exec(ctx, `UPDATE jobs SET failures = failures + 1, reason = ? WHERE id = ? AND state = ?`, reason, jobID, Queued)
}

// Release queues a held job, and lets its scan go on to those who are owed it.
func (x *Index) Release(ctx context.Context, jobID string) error {
	return x.write(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `UPDATE jobs SET state = ?, reason = '' WHERE id = ? AND state = ?`, Queued, jobID, Held); err != nil {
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
	return x.write(ctx, func(tx *sql.Tx) error { return finish(ctx, tx, v) })
}

// AddSigned commits a signed revision as a job of its own.
func (x *Index) AddSigned(ctx context.Context, j Job, v Verdict) error {
	return x.write(ctx, func(tx *sql.Tx) error {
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

func finish(ctx context.Context, tx *sql.Tx, v Verdict) error {
	err := tx.QueryRowContext(ctx, `UPDATE jobs SET state = ?, reason = ?, revision = ?, withheld = ?, shadow = shadow OR ?, finished_at = ?
		WHERE id = ? AND state = ? RETURNING id`, v.State, v.Reason, v.Revision, v.Withheld, v.Shadow, now(), v.JobID, Queued).Scan(new(string))
	if errors.Is(err, sql.ErrNoRows) {
		return ErrFinished
	} else if err != nil {
		return err
	}
	for _, old := range v.Replaces {
		if _, err := tx.ExecContext(ctx, `UPDATE jobs SET successor = ? WHERE id = ?`, v.JobID, old.ID); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `DELETE FROM deliveries WHERE state = 'waiting' AND NOT offered AND object IN (`+madeBy+`)`, old.ID)
		if err != nil {
			return err
		}
		if err := cancel(ctx, tx, `state = 'waiting' AND object IN (`+madeBy+`)`, old.ID); err != nil {
			return err
		}
	}
	return addObjects(ctx, tx, v.Results)
}
