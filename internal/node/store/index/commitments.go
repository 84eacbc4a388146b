package index

import (
	"context"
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

// Holders returns, for each of some UIDs, the scans in which a modality's instance with it is settled and not
// retracted.
func (x *Index) Holders(ctx context.Context, modality string, uids []string) (map[string][]string, error) {
	rows, err := list[struct{ UID, Scan string }](ctx, x.db, `SELECT DISTINCT o.uid, o.series_id AS scan
		FROM json_each(?) u CROSS JOIN objects o ON o.uid = u.value CROSS JOIN jobs j ON j.id = o.job_id
		WHERE o.sender = ? AND o.kind = 'source' AND j.state != `+retracted, array(uids), modality)
	holders := map[string][]string{}
	for _, row := range rows {
		holders[row.UID] = append(holders[row.UID], row.Scan)
	}
	return holders, err
}

// InstanceStatus is what has become of a received instance in one scan.
type InstanceStatus struct {
	Scan      string
	ClassUID  string `db:"class_uid"`
	Owed      bool   // a destination has yet to take it
	Delivered bool   // a destination has taken it
}

// InstanceStatuses tells of the latest content that a modality has sent under a UID, in each scan that has one.
func (x *Index) InstanceStatuses(ctx context.Context, modality, uid string) ([]InstanceStatus, error) {
	return list[InstanceStatus](ctx, x.db, `SELECT series_id AS scan, class_uid,
			EXISTS (SELECT 1 FROM deliveries WHERE object = o.number AND state IN (`+owed+`, `+waiting+`)) AS owed,
			EXISTS (SELECT 1 FROM deliveries WHERE object = o.number AND state = `+taken+`) AS delivered
		FROM objects o WHERE number IN (SELECT max(number) FROM objects INDEXED BY objects_by_uid
			WHERE uid = ? AND sender = ? AND kind = 'source' GROUP BY series_id)`, uid, modality)
}
