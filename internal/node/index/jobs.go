package index

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"time"
)

// State is how far a job has come.
type State string

// The states of a job. All but Queued are final.
const (
	Queued     State = "queued"
	Analysed   State = "analysed"
	Refused    State = "refused"
	Failed     State = "failed"
	Skipped    State = "skipped"
	Superseded State = "superseded" // its series changed before it had finished
)

// ErrFinished means that a job is no longer queued.
var ErrFinished = errors.New("the job is finished already")

// Job is the analysis of one state of a series.
type Job struct {
	ID             string
	SeriesID       string
	StudyUID       string
	Key            string
	LogSize        int64
	Sender         string
	Incomplete     bool // possibly
	Direction      string
	Reconstruction string
	State          State
	Reason         string
	Failures       int
	Revision       int
	Successor      string
	Created        time.Time
}

const selectJobs = `SELECT j.id, j.series_id, s.study_uid, j.key, j.log_size, j.sender, j.incomplete, j.direction, j.reconstruction,
	j.state, j.reason, j.failures, j.revision, j.successor, j.created_at FROM jobs j JOIN series s ON s.id = j.series_id `

func (j *Job) fields() []any {
	return []any{&j.ID, &j.SeriesID, &j.StudyUID, &j.Key, &j.LogSize, &j.Sender, &j.Incomplete, &j.Direction, &j.Reconstruction,
		&j.State, &j.Reason, &j.Failures, &j.Revision, &j.Successor, instant{&j.Created}}
}

// Settlement is a series whose senders are done with it.
type Settlement struct {
	SeriesUID string
	Job       Job // all but ID, Failures, Revision, Successor and Created
	Sources   []Routed
}

// SettledSize is how much of a series' log has been settled.
func (x *Index) SettledSize(ctx context.Context, seriesID string) (size int64, err error) {
	err = x.db.QueryRowContext(ctx, `SELECT coalesce(max(settled_size), 0) FROM series WHERE id = ?`, seriesID).Scan(&size)
	return size, err
}

// Settle records series and returns the ID of each one's new job, or "" where that would
// repeat its last. A job that failed before retryBefore may be repeated.
func (x *Index) Settle(ctx context.Context, settlements []Settlement, retryBefore time.Time) (jobIDs []string, err error) {
	err = x.write(ctx, func(tx *sql.Tx) error {
		for _, s := range settlements {
			_, err := tx.ExecContext(ctx, `INSERT INTO series VALUES (?, ?, ?, ?, ?, NULL)
				ON CONFLICT DO UPDATE SET settled_size = excluded.settled_size, settled_at = excluded.settled_at, kept_since = NULL`,
				s.Job.SeriesID, s.Job.StudyUID, s.SeriesUID, s.Job.LogSize, now())
			if err != nil {
				return err
			}
			if err := addObjects(ctx, tx, s.Sources); err != nil {
				return err
			}
			id, err := addJob(ctx, tx, s.Job, retryBefore)
			if err != nil {
				return err
			}
			jobIDs = append(jobIDs, id)
		}
		return nil
	})
	return jobIDs, err
}

func addJob(ctx context.Context, tx *sql.Tx, j Job, retryBefore time.Time) (id string, err error) {
	var lastID string
	var repeats bool
	err = tx.QueryRowContext(ctx, `SELECT id, key = ? AND direction = ? AND NOT (state = ? AND finished_at < ?) FROM jobs
		WHERE series_id = ? ORDER BY number DESC LIMIT 1`, j.Key, j.Direction, Failed, retryBefore.UnixMilli(), j.SeriesID).Scan(&lastID, &repeats)
	if repeats || err != nil && !errors.Is(err, sql.ErrNoRows) {
		return "", err
	}
	_, err = tx.ExecContext(ctx, `UPDATE jobs SET state = ?, finished_at = ? WHERE series_id = ? AND state = ?`, Superseded, now(), j.SeriesID, Queued)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(fmt.Append(nil, j.SeriesID, j.Key, lastID))
	id = hex.EncodeToString(sum[:8])
	_, err = tx.ExecContext(ctx, `INSERT INTO jobs (id, series_id, key, log_size, sender, incomplete, direction, reconstruction, state, reason, created_at, finished_at)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`, id, j.SeriesID, j.Key, j.LogSize, j.Sender, j.Incomplete, j.Direction, j.Reconstruction,
		j.State, j.Reason, now(), sql.NullInt64{Int64: now(), Valid: j.State != Queued})
	return id, err
}

// QueuedJobs lists the oldest unfinished jobs.
func (x *Index) QueuedJobs(ctx context.Context, limit int) ([]Job, error) {
	return list(ctx, x, (*Job).fields, selectJobs+`WHERE j.state = 'queued' ORDER BY j.number LIMIT ?`, limit)
}

// JobsBeside lists a job and all others of its study, oldest first.
func (x *Index) JobsBeside(ctx context.Context, jobID string) ([]Job, error) {
	return list(ctx, x, (*Job).fields, selectJobs+`WHERE s.study_uid =
		(SELECT study_uid FROM series WHERE id = (SELECT series_id FROM jobs WHERE id = ?)) ORDER BY j.number`, jobID)
}

// CountFailure notes that a try at a job failed.
func (x *Index) CountFailure(ctx context.Context, jobID, reason string) error {
	return x.exec(ctx, `UPDATE jobs SET failures = failures + 1, reason = ? WHERE id = ? AND state = ?`, reason, jobID, Queued)
}

// Verdict ends a job.
type Verdict struct {
	JobID    string
	State    State
	Reason   string
	Revision int
	Replaces []Job
	Results  []Routed
}

// Finish commits a job's results and what is owed of them, or returns ErrFinished.
func (x *Index) Finish(ctx context.Context, v Verdict) error {
	return x.write(ctx, func(tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx, `UPDATE jobs SET state = ?, reason = ?, revision = ?, finished_at = ? WHERE id = ? AND state = ? RETURNING id`,
			v.State, v.Reason, v.Revision, now(), v.JobID, Queued).Scan(new(string))
		if errors.Is(err, sql.ErrNoRows) {
			return ErrFinished
		} else if err != nil {
			return err
		}
		for _, old := range v.Replaces {
			if _, err := tx.ExecContext(ctx, `UPDATE jobs SET successor = ? WHERE id = ?`, v.JobID, old.ID); err != nil {
				return err
			}
		}
		return addObjects(ctx, tx, v.Results)
	})
}
