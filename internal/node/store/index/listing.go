package index

import (
	"cmp"
	"context"
	"strings"

	"dentinel/internal/node/lifecycle"
)

// Listed is a job with what people are told of it.
type Listed struct {
	*lifecycle.Job
	Summary lifecycle.Summary
}

// Live is what only the running node knows.
type Live struct {
	Receiving    []string // scans, which are left out of lists
	Analysing    []string // jobs
	Destinations []string // that are in force
}

// Search chooses scans by the job that stands for each, or with Unsigned or Signed by their current reports.
type Search struct {
	Live
	Text     string // as for Matches
	Sender   string
	Unsigned bool // drafts that can be signed, oldest first
	// Amendments adds to those the signed reports that have unsigned edits.
	Amendments bool
	Signed     bool
	Keep       func(lifecycle.Summary) bool // nil keeps all
	Offset     int
	Limit      int
}

const (
	// head is the number of the job that stands for the scan s.
	head = `(SELECT max(number) FROM jobs WHERE series_id = s.id)`

	// summary needs Live.Analysing as ?1 and Live.Destinations as ?2. Each of its sets is made once for a statement, and
	// none grows with the deliveries that went well.
	summary = `j.state AS "summary.state", j.id IN (SELECT value FROM json_each(?1)) AS "summary.running",
		j.successor != '' AS "summary.replaced", j.withheld AS "summary.withheld", j.shadow AS "summary.shadow",
		j.incomplete AS "summary.incomplete", j.signed_by != '' AS "summary.signed",
		j.id IN (` + resultsWith + waiting + `) AS "summary.waiting",
		j.id IN (` + resultsWith + owed + `) AS "summary.owed",
		j.id IN (` + resultsWith + cancelled + `) AS "summary.cancelled",
		EXISTS (SELECT 1 FROM objects o INDEXED BY objects_made CROSS JOIN deliveries d ON d.object = o.number
			WHERE o.job_id = j.id AND o.kind != 'source' AND d.state = ` + taken + `) AS "summary.taken",
		s.id IN (SELECT o.series_id` + withDelivery + owed + `) AS "summary.owing",
		s.id IN (SELECT o.series_id` + withDelivery + owed + `
			AND (d.reason != '' OR d.destination NOT IN (SELECT value FROM json_each(?2)))) AS "summary.stuck",
		s.id IN (` + scansInConflict + `) AS "summary.conflict", s.offer IS NOT NULL AS "summary.offer"`
	resultsWith = `SELECT o.job_id FROM deliveries d CROSS JOIN objects o ON o.number = d.object
		WHERE o.kind != 'source' AND d.state = `
	scansInConflict = `SELECT k.series_id FROM conflicts c CROSS JOIN jobs k ON k.id IN (c.job, c.other) WHERE c.open`

	// heads needs Live.Receiving as ?3.
	heads = ` FROM series s CROSS JOIN jobs j ON j.number = ` + head +
		` WHERE s.id NOT IN (SELECT value FROM json_each(?3))`
	// reports are those that stand, even where a later job is the head.
	reports = fromJobs + `WHERE j.state = ` + analysed + ` AND j.successor = ''`
)

// listed takes the end of a statement, whose arguments begin with ?3.
func (x *Index) listed(ctx context.Context, live Live, rest string, args ...any) ([]Listed, error) {
	rows, err := list[struct {
		jobRow
		Summary lifecycle.Summary
	}](ctx, x.db, `SELECT `+jobColumns+`, `+summary+fromJobs+rest,
		append([]any{array(live.Analysing), array(live.Destinations)}, args...)...)
	jobs := make([]Listed, len(rows))
	for i, row := range rows {
		jobs[i] = Listed{row.job(), row.Summary}
	}
	return jobs, err
}

// List returns a page of scans, newest first, and how many there are in all.
func (x *Index) List(ctx context.Context, s Search) (page []Listed, total int, err error) {
	text, columns, from, order := strings.TrimSpace(s.Text), `j.number`, heads, `j.number DESC`
	if s.Keep != nil {
		columns += `, ` + summary
	}
	if s.Unsigned || s.Signed {
		from = reports
	}
	if s.Unsigned {
		order = `j.number`
	}
	unsigned := `j.signed_by = ''`
	if s.Amendments {
		unsigned = `(j.signed_by = '' OR j.id IN (SELECT job_id FROM reviews WHERE draft ->> 'unchanged' IS NULL))`
	}
	matches, err := list[struct {
		Number  int64
		Summary lifecycle.Summary
	}](ctx, x.db, `SELECT `+columns+from+`
		AND (?4 = '' OR j.sender = ?4)
		AND (NOT ?5 OR `+unsigned+` AND NOT j.removed AND j.series_id NOT IN (SELECT series_id FROM jobs
			WHERE state = `+queued+`))
		AND (NOT ?6 OR j.signed_by != '')
		AND (?7 = '' OR ?7 IN (s.id, s.study_uid) OR s.id = (SELECT series_id FROM jobs WHERE id = ?7)
			OR `+hasReading("j.search", "?8")+`) ORDER BY `+order,
		array(s.Analysing), array(s.Destinations), array(s.Receiving), s.Sender, s.Unsigned, s.Signed, text,
		read(text).argument())
	if err != nil {
		return nil, 0, err
	}
	var numbers []int64
	for _, match := range matches {
		if s.Keep == nil || s.Keep(match.Summary) {
			numbers = append(numbers, match.Number)
		}
	}
	rest := numbers[min(s.Offset, len(numbers)):]
	page, err = x.listed(ctx, s.Live, `WHERE j.number IN (SELECT value FROM json_each(?3)) ORDER BY `+order,
		array(rest[:min(s.Limit, len(rest))]))
	return page, len(numbers), err
}

// Count returns how many scans have each summary.
func (x *Index) Count(ctx context.Context, live Live) (map[lifecycle.Summary]int, error) {
	groups, err := list[struct {
		Summary lifecycle.Summary
		Scans   int
	}](ctx, x.db, `SELECT `+summary+`, count(*) AS scans`+heads+`
		GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15`,
		array(live.Analysing), array(live.Destinations), array(live.Receiving))
	counts := map[lifecycle.Summary]int{}
	for _, g := range groups {
		counts[g.Summary] += g.Scans
	}
	return counts, err
}

// Find returns the job with an ID, or the one that stands for the scan with that ID.
func (x *Index) Find(ctx context.Context, id string, live Live) (Listed, error) {
	found, err := x.listed(ctx, live, `WHERE j.number =
		coalesce((SELECT number FROM jobs WHERE id = ?3), (SELECT `+head+` FROM series s WHERE s.id = ?3))`, id)
	if err != nil || len(found) == 0 {
		return Listed{Job: new(lifecycle.Job)}, cmp.Or(err, ErrNotFound)
	}
	return found[0], nil
}

// History lists the jobs of a scan, oldest first.
func (x *Index) History(ctx context.Context, scanID string, live Live) ([]Listed, error) {
	return x.listed(ctx, live, `WHERE j.series_id = ?3 ORDER BY j.number`, scanID)
}

// Event records that a job entered a state. A queued job enters its state again with each failed try.
type Event struct {
	JobID  string `db:"job_id"`
	Time   Time   `db:"at"`
	State  lifecycle.State
	Reason string
}

// Events lists those of a scan's jobs, oldest first.
func (x *Index) Events(ctx context.Context, scanID string) ([]Event, error) {
	return list[Event](ctx, x.db,
		`SELECT e.job_id, e.at, e.state, e.reason FROM jobs j JOIN events e ON e.job_id = j.id
			WHERE j.series_id = ? ORDER BY e.rowid`, scanID)
}

// DeliveryGroup is the objects of one kind that have the same destination and the same state of delivery.
type DeliveryGroup struct {
	Destination string
	Job         string // empty for the scan
	What        string // results, scan or rejection note
	State       lifecycle.DeliveryState
	Objects     int
	Failures    int
	Reason      string
	Since       Time
}

const groupColumns = `SELECT d.destination, iif(o.kind = 'source', '', o.job_id) AS job,
	CASE o.kind WHEN 'source' THEN 'scan' WHEN 'rejection' THEN 'rejection note' ELSE 'results' END AS what,
	count(*) AS objects, max(d.since) AS since, `

// DeliveryGroups lists those of a scan, oldest first.
func (x *Index) DeliveryGroups(ctx context.Context, scanID string) ([]DeliveryGroup, error) {
	return list[DeliveryGroup](ctx, x.db, groupColumns+`d.state, max(d.failures) AS failures, `+latestReason+` AS reason
		FROM objects o CROSS JOIN deliveries d ON d.object = o.number
		WHERE o.series_id = ? GROUP BY 1, 2, 3, d.state ORDER BY 5, 1`, scanID)
}

// EarlierDeliveries lists those of a scan that a resend has begun again.
func (x *Index) EarlierDeliveries(ctx context.Context, scanID string) ([]DeliveryGroup, error) {
	return list[DeliveryGroup](ctx, x.db, groupColumns+taken+` AS state
		FROM objects o CROSS JOIN earlier_deliveries d ON d.object = o.number
		WHERE o.series_id = ? GROUP BY 1, 2, 3, d.resent_at`, scanID)
}
