package index

import (
	"context"
	"maps"
	"slices"

	"github.com/jmoiron/sqlx"

	"dentinel/conf"
	"dentinel/internal/node/lifecycle"
)

// Change loads the facts of a scope with the study's objects, and stores what change makes of them, all in one
// transaction. Change must not use the index.
func (x *Index) Change(ctx context.Context, scope Scope, change func(*lifecycle.Facts) error) error {
	return x.write(ctx, func(tx *sqlx.Tx) error { return apply(ctx, tx, scope, change) })
}

func apply(ctx context.Context, tx *sqlx.Tx, scope Scope, change func(*lifecycle.Facts) error) error {
	if scope.Series == nil {
		pixels, err := list[string](ctx, tx, `SELECT DISTINCT j.pixels`+fromJobs+`WHERE s.study_uid = ?`, scope.StudyUID)
		if err != nil {
			return err
		}
		scope.Pixels = append(pixels, scope.Pixels...)
	}
	f, err := load(ctx, tx, scope)
	if err != nil {
		return err
	}
	if f.Objects, err = loadObjects(ctx, tx, f, scope); err != nil {
		return err
	}
	was := snapshotOf(f)
	if err := change(f); err != nil {
		return err
	}
	w := writer{ctx: ctx, tx: tx, now: Now()}
	w.scans(f, was)
	w.jobs(f, was)
	w.objects(f, was)
	return w.err
}

// A snapshot is a copy of facts as they were loaded. What is new is missing from it.
type snapshot struct {
	scans     map[string]lifecycle.Scan
	jobs      map[string]lifecycle.Job
	objects   map[int64]lifecycle.Object
	conflicts map[lifecycle.Conflict]bool
	spent     map[string]int
}

func snapshotOf(f *lifecycle.Facts) snapshot {
	was := snapshot{
		map[string]lifecycle.Scan{}, map[string]lifecycle.Job{}, map[int64]lifecycle.Object{},
		map[lifecycle.Conflict]bool{}, maps.Clone(f.Spent),
	}
	for _, s := range f.Scans {
		was.scans[s.ID] = *s
	}
	for _, j := range f.Jobs {
		was.jobs[j.ID] = *j
	}
	for _, o := range f.Objects {
		was.objects[o.Number] = lifecycle.Object{JobID: o.JobID, Deliveries: slices.Clone(o.Deliveries)}
	}
	for _, c := range f.Conflicts {
		was.conflicts[*c] = true
	}
	return was
}

// A writer stores the difference between facts and their snapshot. It does nothing after its first error.
type writer struct {
	ctx context.Context
	tx  *sqlx.Tx
	now Time
	err error
}

func (w *writer) exec(statement string, args ...any) {
	if w.err == nil {
		_, w.err = w.tx.ExecContext(w.ctx, statement, args...)
	}
}

func (w *writer) scans(f *lifecycle.Facts, was snapshot) {
	gone := maps.Clone(was.scans)
	for _, s := range f.Scans {
		if delete(gone, s.ID); *s != was.scans[s.ID] {
			w.exec(`INSERT INTO series (id, study_uid, series_uid, settled_size, settled_at, offer)
				VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET settled_size = ?4, settled_at = ?5, offer = ?6,
					kept_since = iif(settled_size = ?4, kept_since, NULL)`,
				s.ID, s.StudyUID, s.SeriesUID, s.Size, w.now, Header{s.Offer})
		}
	}
	for id := range gone {
		w.exec(`DELETE FROM series WHERE id = ?`, id) // Its jobs and objects go with it.
	}
	for id, revision := range f.Spent {
		if revision != was.spent[id] {
			w.exec(`INSERT OR REPLACE INTO spent VALUES (?, ?)`, id, revision)
		}
	}
}

func (w *writer) jobs(f *lifecycle.Facts, was snapshot) {
	for _, j := range f.Jobs {
		old := was.jobs[j.ID]
		if *j != old && w.err == nil {
			_, w.err = w.tx.NamedExecContext(w.ctx, saveJob, rowOf(j))
		}
		if j.State != old.State || j.Failures != old.Failures {
			w.exec(`INSERT INTO events VALUES (?, ?, ?, ?)`, j.ID, w.now, j.State, j.Reason)
		}
	}
	for _, c := range f.Conflicts {
		if !was.conflicts[*c] {
			w.exec(`INSERT OR REPLACE INTO conflicts VALUES (?, ?, ?, ?, ?)`,
				c.Job, c.Other, c.Confirmed, c.OtherConfirmed, c.Open)
		}
	}
}

func (w *writer) objects(f *lifecycle.Facts, was snapshot) {
	for _, o := range f.Objects {
		old := was.objects[o.Number]
		if o.Number == 0 && w.err == nil {
			w.err = w.tx.GetContext(w.ctx, &o.Number,
				`INSERT INTO objects VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING number`, o.ScanID, o.JobID,
				o.Kind, o.Sender, o.UID, o.ClassUID, o.SeriesUID, o.Attributes, o.File, o.Offset, o.Size, o.CRC)
		} else if o.JobID != old.JobID {
			w.exec(`UPDATE objects SET job_id = ? WHERE number = ?`, o.JobID, o.Number)
		}
		w.deliveries(o, old.Deliveries)
	}
}

// deliveries starts the count of failures anew for each one that has come into another state.
func (w *writer) deliveries(o *lifecycle.Object, was []lifecycle.Delivery) {
	for _, d := range o.Deliveries {
		if !slices.Contains(was, d) {
			w.exec(`INSERT INTO deliveries (object, destination, state, offered, rejected, since, due_at, source)
				VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?6, ?7)
				ON CONFLICT DO UPDATE SET state = ?3, offered = ?4, rejected = ?5, due_at = ?6,
					since = iif(state = ?3, since, ?6), failures = iif(state = ?3, failures, 0), reason = iif(state = ?3, reason, '')`,
				o.Number, d.Destination, d.State, d.Offered, d.Rejected, w.now, o.Kind == conf.Source)
		}
	}
	for _, old := range was {
		if !slices.ContainsFunc(o.Deliveries, func(d lifecycle.Delivery) bool { return d.Destination == old.Destination }) {
			w.exec(`DELETE FROM deliveries WHERE object = ? AND destination = ?`, o.Number, old.Destination)
		}
	}
}
