package index

import (
	"context"
	"strings"
)

// Listed is a job with the state that people are shown, which tells of its deliveries too.
type Listed struct {
	Job
	Shown string
}

// Live is what only the running node knows.
type Live struct {
	Receiving []string // series, which are left out of lists
	Analysing []string // jobs
}

// Search chooses series by the job that stands for each, or with Unsigned or Signed by their current reports.
type Search struct {
	Live
	Text     string // as for Job.Matches
	States   []string
	Sender   string
	Unsigned bool // drafts that can be signed, oldest first
	Signed   bool
	Offset   int
	Limit    int
}

const (
	// head is the number of the job that stands for the series s: one that needs a decision, or else the latest that is
	// not withdrawn.
	head = `(SELECT number FROM jobs
		WHERE series_id = s.id ORDER BY state = 'held' DESC, state IN ('retracted', 'superseded'), state = 'superseded',
		number DESC LIMIT 1)`

	// shown needs Live.Analysing as ?1. Its two sets are made once for a statement, and hold only unfinished deliveries.
	shown = `CASE
		WHEN j.state = 'queued' AND j.id IN (SELECT value FROM json_each(?1)) THEN 'analysing'
		WHEN j.state = 'superseded' OR j.state != 'retracted' AND j.successor != '' THEN 'replaced'
		WHEN j.state != 'analysed' THEN j.state
		WHEN j.withheld AND NOT j.shadow OR j.id IN (` + jobsWith + `'waiting') THEN 'review'
		WHEN j.id IN (` + jobsWith + `'owed') THEN 'delivering'
		WHEN EXISTS (SELECT 1 FROM objects o INDEXED BY objects_made CROSS JOIN deliveries d ON d.object = o.number
			WHERE o.job_id = j.id AND o.kind != 'source' AND d.state = 'delivered') THEN 'delivered'
		ELSE 'analysed' END`
	jobsWith = `SELECT o.job_id FROM deliveries d CROSS JOIN objects o ON o.number = d.object
		WHERE o.kind != 'source' AND d.state = `

	// heads needs Live.Receiving as ?2.
	heads = ` FROM series s CROSS JOIN jobs j ON j.number = ` + head +
		` WHERE s.id NOT IN (SELECT value FROM json_each(?2))`
	// reports are those that stand, even where a later job is the head.
	reports = fromJobs + `WHERE j.state = 'analysed' AND j.successor = ''`

	selectListed = `SELECT ` + jobColumns + `, ` + shown + ` AS shown` + fromJobs
)

// List returns a page of series, newest first, and how many there are in all.
func (x *Index) List(ctx context.Context, s Search) (page []Listed, total int, err error) {
	text, from, order := strings.TrimSpace(s.Text), heads, `j.number DESC`
	if s.Unsigned || s.Signed {
		from = reports
	}
	if s.Unsigned {
		order = `j.number`
	}
	matches, err := list[int64](ctx, x.db, `SELECT j.number`+from+`
		AND (?3 = '' OR j.sender = ?3)
		AND (NOT ?4 OR j.signed_by = '' AND NOT j.removed AND j.series_id NOT IN (SELECT series_id FROM jobs
			WHERE state = 'queued'))
		AND (NOT ?5 OR j.signed_by != '')
		AND (?6 = '' OR ?6 IN (s.id, s.study_uid) OR s.id = (SELECT series_id FROM jobs WHERE id = ?6)
			OR NOT EXISTS (SELECT 1 FROM json_each(?7) WHERE instr(j.search, value) = 0))
		AND (?8 = '[]' OR `+shown+` IN (SELECT value FROM json_each(?8))) ORDER BY `+order,
		array(s.Analysing), array(s.Receiving), s.Sender, s.Unsigned, s.Signed, text, array(strings.Fields(fold(text))),
		array(s.States))
	if err != nil {
		return nil, 0, err
	}
	rest := matches[min(s.Offset, len(matches)):]
	numbers := rest[:min(s.Limit, len(rest))]
	page, err = list[Listed](ctx, x.db,
		selectListed+`WHERE j.number IN (SELECT value FROM json_each(?2)) ORDER BY `+order, array(s.Analysing),
		array(numbers))
	return page, len(matches), err
}

// Count returns how many series are shown in each state.
func (x *Index) Count(ctx context.Context, live Live) (map[string]int, error) {
	type group struct {
		Shown  string
		Series int
	}
	groups, err := list[group](ctx, x.db, `SELECT `+shown+` AS shown, count(*) AS series`+heads+` GROUP BY 1`,
		array(live.Analysing), array(live.Receiving))
	counts := map[string]int{}
	for _, g := range groups {
		counts[g.Shown] = g.Series
	}
	return counts, err
}

// Find returns the job with an ID, or the one that stands for the series with that ID.
func (x *Index) Find(ctx context.Context, id string, analysing []string) (Listed, error) {
	found, err := list[Listed](ctx, x.db, selectListed+`WHERE j.number =
		coalesce((SELECT number FROM jobs WHERE id = ?2), (SELECT `+head+` FROM series s WHERE s.id = ?2))`,
		array(analysing), id)
	if err != nil {
		return Listed{}, err
	} else if len(found) == 0 {
		return Listed{}, ErrNotFound
	}
	return found[0], nil
}

// History lists the jobs of a series, oldest first.
func (x *Index) History(ctx context.Context, seriesID string, analysing []string) ([]Listed, error) {
	return list[Listed](ctx, x.db, selectListed+`WHERE j.series_id = ?2 ORDER BY j.number`, array(analysing), seriesID)
}

// HeldFor lists the jobs that are held because of one of a series' jobs.
func (x *Index) HeldFor(ctx context.Context, seriesID string) ([]string, error) {
	return list[string](ctx, x.db,
		`SELECT id FROM jobs WHERE conflict IN (SELECT id FROM jobs
			WHERE series_id = ?) AND +state = 'held' ORDER BY number`, seriesID)
}

// Event records that a job entered a state. A queued job enters its state again with each failed try.
type Event struct {
	JobID  string `db:"job_id"`
	Time   Time   `db:"at"`
	State  State
	Reason string
}

// Events lists those of a series' jobs, oldest first.
func (x *Index) Events(ctx context.Context, seriesID string) ([]Event, error) {
	return list[Event](ctx, x.db,
		`SELECT e.job_id, e.at, e.state, e.reason FROM jobs j JOIN events e ON e.job_id = j.id
			WHERE j.series_id = ? ORDER BY e.rowid`, seriesID)
}

// DeliveryGroup is the objects of one kind that have the same destination and the same state of delivery.
type DeliveryGroup struct {
	Destination string
	Job         string // empty for the scan
	What        string // results, scan or rejection note
	State       string
	Objects     int
	Failures    int
	Reason      string
	Since       Time
}

// DeliveryGroups lists those of a series, oldest first.
func (x *Index) DeliveryGroups(ctx context.Context, seriesID string) ([]DeliveryGroup, error) {
	return list[DeliveryGroup](ctx, x.db, `SELECT d.destination, iif(o.kind = 'source', '', o.job_id) AS job,
			CASE o.kind WHEN 'source' THEN 'scan' WHEN 'rejection' THEN 'rejection note' ELSE 'results' END AS what,
			d.state, count(*) AS objects, max(d.failures) AS failures, max(d.reason) AS reason, max(d.since) AS since
		FROM objects o CROSS JOIN deliveries d ON d.object = o.number
			WHERE o.series_id = ? GROUP BY 1, 2, 3, 4 ORDER BY 8, 1`, seriesID)
}
