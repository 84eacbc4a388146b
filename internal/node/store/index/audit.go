package index

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"
)

// Entry is a line of the audit log.
type Entry struct {
	Number  int64
	Time    Time `db:"at"`
	Actor   string
	Address string
	Action  string
	Scan    string `db:"series_id"`
	Job     string `db:"job_id"`
	Detail  string
	Subject // is stored only while the audit repository is owed the line
}

const selectEntries = `SELECT number, at, actor, address, action, series_id, job_id, detail`

// Audit adds lines, all or none. The zero time means now. With unsent, the audit repository is owed them.
func (x *Index) Audit(ctx context.Context, entries []Entry, unsent bool) error {
	return x.transact(ctx, func(tx *sqlx.Tx) error {
		w := writer{ctx: ctx, tx: tx}
		for _, e := range entries {
			w.exec(`INSERT INTO audit SELECT NULL, ?, ?, ?, ?, ?, ?, ?, milliseconds FROM uptime`,
				cmp.Or(e.Time, Now()), e.Actor, e.Address, e.Action, e.Scan, e.Job, e.Detail)
			if unsent {
				w.exec(`INSERT INTO unsent VALUES (last_insert_rowid(), ?, ?, ?)`, e.StudyUID, e.PatientID, e.Issuer)
			}
		}
		return w.err
	})
}

// AuditSearch chooses lines of the audit log. A zero field matches all.
type AuditSearch struct {
	Actor, Action string   // in any letter case
	Scans         []string // matches none if it is empty and not nil
	From, Until   time.Time
	Before        int64 // a line's number
}

func (s AuditSearch) from() (from string, args []any) {
	from = ` FROM audit WHERE true`
	and := func(given bool, condition string, value any) {
		if given {
			from, args = from+` AND `+condition, append(args, value)
		}
	}
	and(s.Actor != "", `actor = ? COLLATE NOCASE`, s.Actor)
	and(s.Action != "", `action = ? COLLATE NOCASE`, s.Action)
	and(s.Scans != nil, `series_id`+among, array(s.Scans))
	and(!s.From.IsZero(), `at >= ?`, Time{s.From})
	and(!s.Until.IsZero(), `at < ?`, Time{s.Until})
	and(s.Before > 0, `number < ?`, s.Before)
	return from, args
}

// AuditLog lists the lines that a search finds, the newest first.
func (x *Index) AuditLog(ctx context.Context, s AuditSearch, offset, limit int) ([]Entry, error) {
	from, args := s.from()
	return list[Entry](ctx, x.db, selectEntries+from+` ORDER BY number DESC LIMIT ? OFFSET ?`,
		append(args, limit, offset)...)
}

// CountAudited counts the lines that a search finds.
func (x *Index) CountAudited(ctx context.Context, s AuditSearch) (count int, err error) {
	from, args := s.from()
	err = x.db.GetContext(ctx, &count, `SELECT count(*)`+from, args...)
	return count, err
}

// shortID is how many characters of an id are enough to search by.
const shortID = 8

// AuditedScans lists the scans that a text stands for: by the words of a search, by a study's UID, or by the start of
// a scan's or a job's id. A scan whose details have been removed is found by whole words only.
func (x *Index) AuditedScans(ctx context.Context, text string) ([]string, error) {
	hash, err := hasherOf(ctx, x.db)
	if err != nil {
		return nil, err
	}
	text = strings.TrimSpace(text)
	var hashed readings
	for _, reading := range read(text) {
		hashed = append(hashed, hash.each(reading))
	}
	return list[string](ctx, x.db, `SELECT series_id FROM jobs WHERE `+hasReading("search", "?2")+`
		UNION SELECT series_id FROM former_patients WHERE `+hasReading("search", "?3")+`
		UNION SELECT id FROM series WHERE study_uid = ?1
		UNION SELECT series_id FROM jobs WHERE ?4 AND instr(id, ?1) = 1
		UNION SELECT series_id FROM audit WHERE ?4 AND (instr(series_id, ?1) = 1 OR instr(job_id, ?1) = 1)`,
		strings.ToLower(text), read(text).argument(), hashed.argument(), len(text) >= shortID)
}

// ExpireAudit removes the lines that are older than keep by both the calendar and the uptime clock, unless the audit
// repository is owed them.
func (x *Index) ExpireAudit(ctx context.Context, keep time.Duration) (removed int64, err error) {
	err = x.transact(ctx, func(tx *sqlx.Tx) error {
		result, err := tx.ExecContext(ctx, `DELETE FROM audit WHERE at <= ? AND number NOT IN (SELECT number FROM unsent)
			AND uptime + ? <= (SELECT milliseconds FROM uptime)`, Time{time.Now().Add(-keep)}, keep.Milliseconds())
		if err != nil {
			return err
		}
		if removed, err = result.RowsAffected(); removed > 0 {
			_, err = tx.ExecContext(ctx, `DELETE FROM former_patients AS p
				WHERE NOT EXISTS (SELECT 1 FROM audit WHERE series_id = p.series_id)`)
		}
		return err
	})
	return removed, err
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
	return list[Entry](ctx, x.db, selectEntries+` FROM audit WHERE series_id = ?1
		AND action NOT IN ('view', 'search', 'download') AND number > (SELECT coalesce(max(number), 0) FROM audit
			WHERE series_id = ?1 AND action = 'delete') ORDER BY number`, seriesID)
}
