package index

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// Commitment is a Storage Commitment request that is still to be answered.
type Commitment struct {
	TransactionUID string
	Instances      string // JSON
	Created        time.Time
}

// AddCommitment records a request. One that is made again replaces the first.
func (x *Index) AddCommitment(ctx context.Context, modality, transactionUID, instances string) error {
	return x.exec(ctx, `INSERT OR REPLACE INTO commitments VALUES (?, ?, ?, ?)`, modality, transactionUID, instances, now())
}

// Commitments lists a modality's open requests, oldest first.
func (x *Index) Commitments(ctx context.Context, modality string) ([]Commitment, error) {
	fields := func(c *Commitment) []any { return []any{&c.TransactionUID, &c.Instances, instant{&c.Created}} }
	return list(ctx, x, fields, `SELECT transaction_uid, instances, created_at FROM commitments WHERE modality = ? ORDER BY created_at`, modality)
}

// CloseCommitment forgets a request that has been answered, unless it has been made again since.
func (x *Index) CloseCommitment(ctx context.Context, modality string, c Commitment) error {
	return x.exec(ctx, `DELETE FROM commitments WHERE modality = ? AND transaction_uid = ? AND created_at = ?`, modality, c.TransactionUID, c.Created.UnixMilli())
}

// Custody is what has become of a received instance.
type Custody struct {
	ClassUID  string // empty if there is no such instance
	Owed      bool   // a destination has yet to take it
	Delivered bool   // a destination has taken it
}

// Custody tells of the latest content that a modality has sent under a UID.
func (x *Index) Custody(ctx context.Context, modality, uid string) (c Custody, err error) {
	err = x.db.QueryRowContext(ctx, `SELECT class_uid,
			EXISTS (SELECT 1 FROM deliveries WHERE object = o.number AND state IN ('owed', 'waiting')),
			EXISTS (SELECT 1 FROM deliveries WHERE object = o.number AND state = 'delivered')
		FROM objects o WHERE uid = ? AND sender = ? AND kind = 'source' ORDER BY number DESC LIMIT 1`, uid, modality).Scan(&c.ClassUID, &c.Owed, &c.Delivered)
	if errors.Is(err, sql.ErrNoRows) {
		return Custody{}, nil
	}
	return c, err
}
