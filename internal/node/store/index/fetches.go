package index

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"dentinel/internal/node/lifecycle"
)

// FetchState is how far a study of a fetch has come.
type FetchState string

// The states.
const (
	FetchWaiting   FetchState = "waiting"
	Fetched        FetchState = "fetched"
	FetchSkipped   FetchState = "skipped" // the node has all its CT series
	FetchFailed    FetchState = "failed"
	FetchCancelled FetchState = "cancelled"
)

// Fetch is a request to retrieve studies, with how many of them are in each state.
type Fetch struct {
	Number      int64
	Destination string
	Deliver     bool
	Actor       string
	Created     Time `db:"created_at"`

	Waiting, Fetched, Skipped, Failed, Cancelled int
}

// FetchStudy is one study of a fetch.
type FetchStudy struct {
	Number, Fetch int64
	Destination   string
	Deliver       bool
	StudyUID      string `db:"study_uid"`
	State         FetchState
	Failures      int
	Reason        string
	Asked         Time `db:"asked_at"`
}

// keptFetches is how many stay listed once they have ended.
const keptFetches = 20

// AddFetch stores a fetch with its studies, each by its UID and its state, and returns its number.
func (x *Index) AddFetch(ctx context.Context, f Fetch, studies []FetchStudy) (number int64, err error) {
	err = x.write(ctx, func(tx *sqlx.Tx) error {
		w := writer{ctx: ctx, tx: tx}
		w.err = tx.GetContext(ctx, &number, `INSERT INTO fetches VALUES (NULL, ?, ?, ?, ?) RETURNING number`,
			f.Destination, f.Deliver, f.Actor, Now())
		for _, s := range studies {
			w.exec(`INSERT INTO fetch_studies (fetch, study_uid, state) VALUES (?, ?, ?)`, number, s.StudyUID, s.State)
		}
		w.exec(`DELETE FROM fetches WHERE number <= ?
			AND number NOT IN (SELECT fetch FROM fetch_studies WHERE state = 'waiting')`, number-keptFetches)
		return w.err
	})
	return number, err
}

// Fetches lists them, the newest first.
func (x *Index) Fetches(ctx context.Context) ([]Fetch, error) {
	counts := ""
	for _, state := range []FetchState{FetchWaiting, Fetched, FetchSkipped, FetchFailed, FetchCancelled} {
		counts += `, count(*) FILTER (WHERE s.state = '` + string(state) + `') AS ` + string(state)
	}
	return list[Fetch](ctx, x.db, `SELECT f.*`+counts+` FROM fetches f JOIN fetch_studies s ON s.fetch = f.number
		GROUP BY f.number ORDER BY f.number DESC`)
}

const selectFetchStudies = `SELECT s.*, f.destination, f.deliver FROM fetch_studies s
	JOIN fetches f ON f.number = s.fetch `

// NextStudies lists the first waiting study of each fetch, the oldest fetch first.
func (x *Index) NextStudies(ctx context.Context) ([]FetchStudy, error) {
	return list[FetchStudy](ctx, x.db, selectFetchStudies+`WHERE s.number IN
		(SELECT min(number) FROM fetch_studies WHERE state = 'waiting' GROUP BY fetch) ORDER BY s.number`)
}

// FailedStudies lists the first of a fetch.
func (x *Index) FailedStudies(ctx context.Context, fetch int64, limit int) ([]FetchStudy, error) {
	return list[FetchStudy](ctx, x.db, selectFetchStudies+`WHERE s.fetch = ? AND s.state = 'failed' LIMIT ?`, fetch, limit)
}

// AskedStudies lists those that a PACS was asked for after some time, and has not sent in full.
func (x *Index) AskedStudies(ctx context.Context, after time.Time) ([]FetchStudy, error) {
	return list[FetchStudy](ctx, x.db, selectFetchStudies+`WHERE s.asked_at > ?`, Time{after})
}

// SaveStudy stores how far a study has come, unless its fetch has been cancelled.
func (x *Index) SaveStudy(ctx context.Context, s FetchStudy) error {
	return x.exec(ctx, `UPDATE fetch_studies SET state = ?, failures = ?, reason = ?, asked_at = ?
		WHERE number = ? AND state = 'waiting'`, s.State, s.Failures, s.Reason, s.Asked, s.Number)
}

// CancelFetch gives up on the studies of a fetch that are still waiting, and reports whether there were any.
func (x *Index) CancelFetch(ctx context.Context, number int64) (bool, error) {
	found, err := list[int](ctx, x.db,
		`UPDATE fetch_studies SET state = 'cancelled' WHERE fetch = ? AND state = 'waiting' RETURNING 1`, number)
	return found != nil, err
}

// SeriesOnNode lists the UIDs of a study's series that have come, under whichever patient. One of which a fetch may
// have brought only a part does not count.
func (x *Index) SeriesOnNode(ctx context.Context, studyUID string) ([]string, error) {
	return list[string](ctx, x.db, `SELECT s.series_uid`+fromJobs+`WHERE s.study_uid = ? AND j.number = `+head+`
		AND NOT (j.incomplete AND instr(j.sender, ?) > 0)`, studyUID, lifecycle.FetchedFrom(""))
}
