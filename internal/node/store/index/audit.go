package index

import (
	"cmp"
	"context"
	"time"
)

// Entry is a line of the audit log.
type Entry struct {
	Time    Time `db:"at"`
	Actor   string
	Address string
	Action  string
	Scan    string `db:"series_id"`
	Job     string `db:"job_id"`
	Detail  string
}

const selectEntries = `SELECT at, actor, address, action, series_id, job_id, detail`

// Audit adds a line. The zero time means now.
func (x *Index) Audit(ctx context.Context, e Entry) error {
	return x.exec(ctx, `INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)`, cmp.Or(e.Time, Now()), e.Actor, e.Address,
		e.Action, e.Scan, e.Job, e.Detail)
}

// AuditLog lists the lines that have the actor, action and scan of like, where it has them. The newest is first.
func (x *Index) AuditLog(ctx context.Context, like Entry, offset, limit int) (entries []Entry, total int, err error) {
	from, args := ` FROM audit WHERE true`, []any{}
	for column, value := range map[string]string{"actor": like.Actor, "action": like.Action, "series_id": like.Scan} {
		if value != "" {
			from, args = from+` AND `+column+` = ?`, append(args, value)
		}
	}
	if err := x.db.QueryRowContext(ctx, `SELECT count(*)`+from, args...).Scan(&total); err != nil {
		return nil, 0, err
	}
	entries, err = list[Entry](ctx, x.db, selectEntries+from+` ORDER BY number DESC LIMIT ? OFFSET ?`,
		append(args, limit, offset)...)
	return entries, total, err
}

// LastTime is when an actor last did something, or the zero time.
func (x *Index) LastTime(ctx context.Context, actor, action string) (time.Time, error) {
	var last Time
	err := x.db.QueryRowContext(ctx,
		`SELECT (SELECT at FROM audit WHERE actor = ? AND action = ? ORDER BY number DESC LIMIT 1)`, actor, action).
		Scan(&last)
	return last.Time, err
}

// SeriesActions lists the lines about a series since it was last deleted, oldest first. It leaves out who merely
// looked.
func (x *Index) SeriesActions(ctx context.Context, seriesID string) ([]Entry, error) {
	return list[Entry](ctx, x.db, selectEntries+` FROM audit WHERE series_id = ?1 AND action NOT IN ('view', 'download')
		AND number > (SELECT coalesce(max(number), 0) FROM audit
			WHERE series_id = ?1 AND action = 'delete') ORDER BY number`, seriesID)
}
