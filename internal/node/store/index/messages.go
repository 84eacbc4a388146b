package index

import (
	"context"
	"time"
)

// Message is a delivery to a RIS.
type Message struct {
	Delivery
	DueAt  Time `db:"due_at"`
	Reason string
}

// Messages lists all that a RIS is owed of a scan's study, due or not, in the order in which it must go. A rejection
// note follows the report that it takes back, and so comes before one that was reissued with it.
func (x *Index) Messages(ctx context.Context, ris, scanID string) ([]Message, error) {
	return list[Message](ctx, x.db, `SELECT `+objectColumns+`, d.failures, d.since, d.due_at, d.reason`+fromJobs+`
		CROSS JOIN objects o INDEXED BY objects_made ON o.job_id = j.id CROSS JOIN deliveries d ON d.object = o.number
		WHERE s.study_uid = (SELECT study_uid FROM series WHERE id = ?) AND o.kind != 'source'
			AND d.destination = ? AND d.state = `+owed+`
		ORDER BY (SELECT min(number) FROM objects WHERE job_id = j.id AND kind != 'source'), o.number`, scanID, ris)
}

// HoldBack puts off messages that wait behind one that has failed. It counts no failure for them.
func (x *Index) HoldBack(ctx context.Context, ris string, messages []Message, delay time.Duration) error {
	var objects []int64
	for _, m := range messages {
		objects = append(objects, m.Number)
	}
	return x.exec(ctx, `UPDATE deliveries SET due_at = ?, reason = '' WHERE destination = ? AND object`+among,
		Time{time.Now().Add(min(delay, MaxDelay))}, ris, array(objects))
}
