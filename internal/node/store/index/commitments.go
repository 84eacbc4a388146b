package index

import (
	"context"
	"database/sql"
	"errors"
)

// Commitment is a Storage Commitment request that is still to be answered.
type Commitment struct {
	TransactionUID string `db:"transaction_uid"`
	Instances      string // JSON
	Created        Time   `db:"created_at"`
}

// AddCommitment records a request. One that is made again replaces the first.
func (x *Index) AddCommitment(ctx context.Context, modality, transactionUID, instances string) error {
	return x.exec(ctx, `INSERT OR REPLACE INTO commitments VALUES (?, ?, ?, ?)`, modality, transactionUID,
		instances, Now())
}

// Commitments lists a modality's open requests, oldest first.
func (x *Index) Commitments(ctx context.Context, modality string) ([]Commitment, error) {
	return list[Commitment](ctx, x.db,
		`SELECT transaction_uid, instances, created_at FROM commitments WHERE modality = ? ORDER BY created_at`, modality)
}

// CloseCommitment forgets a request that has been answered, unless it has been made again since.
func (x *Index) CloseCommitment(ctx context.Context, modality string, c Commitment) error {
	return x.exec(ctx, `DELETE FROM commitments WHERE modality = ? AND transaction_uid = ? AND created_at = ?`, modality,
		c.TransactionUID, c.Created)
}

// InstanceStatus is what has become of a received instance.
type InstanceStatus struct {
	ClassUID  string `db:"class_uid"` // empty if there is no such instance
	Owed      bool   // a destination has yet to take it
	Delivered bool   // a destination has taken it
}

// InstanceStatus tells of the latest content that a modality has sent under a UID.
func (x *Index) InstanceStatus(ctx context.Context, modality, uid string) (c InstanceStatus, err error) {
	err = x.db.GetContext(ctx, &c, `SELECT class_uid,
			EXISTS (SELECT 1 FROM deliveries WHERE object = o.number AND state IN ('owed', 'waiting')) AS owed,
			EXISTS (SELECT 1 FROM deliveries WHERE object = o.number AND state = 'delivered') AS delivered
		FROM objects o WHERE uid = ? AND sender = ? AND kind = 'source' ORDER BY number DESC LIMIT 1`, uid, modality)
	if errors.Is(err, sql.ErrNoRows) {
		return InstanceStatus{}, nil
	}
	return c, err
}
