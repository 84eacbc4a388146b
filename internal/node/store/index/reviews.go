package index

import (
	"context"
	"database/sql"
	"errors"

	"github.com/jmoiron/sqlx"
)

// Review returns a job's unsigned corrections, or version 0 and nil.
func (x *Index) Review(ctx context.Context, jobID string) (version int, draft []byte, err error) {
	err = x.db.QueryRowContext(ctx, `SELECT version, draft FROM reviews WHERE job_id = ?`, jobID).Scan(&version, &draft)
	if errors.Is(err, sql.ErrNoRows) {
		return 0, nil, nil
	}
	return version, draft, err
}

// SaveReview replaces a job's unsigned corrections.
func (x *Index) SaveReview(ctx context.Context, jobID string, version int, draft []byte) error {
	return x.write(ctx, func(tx *sqlx.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT OR REPLACE INTO reviews VALUES (?, ?, ?)`, jobID, version, string(draft))
		return err
	})
}

// DropReview forgets corrections that have been signed.
func (x *Index) DropReview(ctx context.Context, jobID string) error {
	return x.exec(ctx, `DELETE FROM reviews WHERE job_id = ?`, jobID)
}

// SaveTally keeps the tally of a signed job.
func (x *Index) SaveTally(ctx context.Context, jobID string, tally []byte) error {
	return x.exec(ctx, `INSERT OR REPLACE INTO tallies VALUES (?, ?)`, jobID, string(tally))
}

// SignedReport is a signed job that has been neither amended nor retracted.
type SignedReport struct {
	JobID       string `db:"id"`
	LogSize     int64  `db:"log_size"`
	Direction   string
	Removed     bool   // its results
	ScanRemoved bool   `db:"scan_removed"`
	Tally       []byte // nil until it is saved
}

// SignedReports lists them, oldest first.
func (x *Index) SignedReports(ctx context.Context) ([]SignedReport, error) {
	return list[SignedReport](ctx, x.db,
		`SELECT j.id, j.log_size, j.direction, j.removed, s.settled_size = 0 AS scan_removed, t.tally`+
			fromJobs+`LEFT JOIN tallies t ON t.job_id = j.id
		WHERE j.signed_by != '' AND j.successor = '' AND j.state != `+retracted+` ORDER BY j.number`)
}

// Phrases lists an account's stock phrases, oldest first.
func (x *Index) Phrases(ctx context.Context, account string) ([]string, error) {
	return list[string](ctx, x.db, `SELECT text FROM phrases WHERE account = ? ORDER BY number`, account)
}

// KeepPhrase adds one, unless the account has it.
func (x *Index) KeepPhrase(ctx context.Context, account, text string) error {
	return x.exec(ctx, `INSERT OR IGNORE INTO phrases (account, text) VALUES (?, ?)`, account, text)
}

// DropPhrase removes one.
func (x *Index) DropPhrase(ctx context.Context, account, text string) error {
	return x.exec(ctx, `DELETE FROM phrases WHERE account = ? AND text = ?`, account, text)
}
