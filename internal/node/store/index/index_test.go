package index

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"testing"
	"testing/fstest"
	"time"

	"github.com/jmoiron/sqlx"

	"dentinel/internal/dicom"
	"dentinel/internal/node/lifecycle"
	"dentinel/internal/testkit/must"
)

var history = flag.Int("history", 300, "how many jobs the test of a long history makes")

func patient(name, id, born string) *dicom.Dataset {
	return dicom.New().Set(dicom.PatientName, name).Set(dicom.PatientID, id).Set(dicom.PatientBirthDate, born)
}

var toPACS = lifecycle.Rules{Destinations: []lifecycle.Destination{{Name: "pacs", Send: []string{"sr"}}}}

func arrival(id, pixels string, header *dicom.Dataset) lifecycle.Arrival {
	return lifecycle.Arrival{Job: lifecycle.Job{
		ScanID: id, StudyUID: "1.2." + id, Key: id, Pixels: pixels, LogSize: 1, Sender: "CBCT", State: lifecycle.Queued,
		Header: header, Created: time.Now(),
	}}
}

// filled returns an index of analysed scans with five results each. Those of every hundredth are owed, and the others
// delivered.
func filled(t *testing.T, jobs int) *Index {
	ctx := t.Context()
	x := must.Get(Open(ctx, filepath.Join(t.TempDir(), "index.db")))
	t.Cleanup(func() { must.Do(x.Close()) })
	must.Do(x.write(ctx, func(tx *sqlx.Tx) error {
		for i := range jobs {
			id := fmt.Sprint(i)
			must.Do(apply(ctx, tx, Scope{StudyUID: "1.2." + id}, func(f *lifecycle.Facts) error {
				f.Rules = toPACS
				c, _ := f.Case(f.Settle(arrival(id, id, patient(fmt.Sprintf("Name%05d^Given", i), id, "")), time.Time{}).ID)
				var results []lifecycle.Object
				for k := range 5 {
					uid := fmt.Sprint(i, ".", k)
					results = append(results, lifecycle.Object{Kind: "sr", UID: uid, Extent: lifecycle.Extent{File: uid}})
				}
				c.Finish(lifecycle.Analysed, "", results)
				f.Reconcile()
				return nil
			}))
		}
		_, err := tx.ExecContext(ctx, `UPDATE deliveries SET state = 'delivered' WHERE (object - 1) / 5 % 100 != 0`)
		return err
	}))
	return x
}

// With -v and -history 10000 it gives the times in the docs.
func TestALongHistory(t *testing.T) {
	x, ctx, jobs := filled(t, *history), t.Context(), *history
	timed := func(what string, want int, count func() int) {
		started := time.Now()
		if got := count(); got != want {
			t.Errorf("%s: %d, want %d", what, got, want)
		}
		t.Log(what, time.Since(started).Round(100*time.Microsecond))
	}
	total := func(s Search) func() int {
		return func() int {
			s.Limit = 50
			page, total, err := x.List(ctx, s)
			if must.Do(err); len(page) != min(total-s.Offset, 50) {
				t.Errorf("%+v: a page of %d", s, len(page))
			}
			return total
		}
	}
	timed("first page", jobs, total(Search{}))
	timed("last page", jobs, total(Search{Offset: jobs - 7}))
	timed("search", 10, total(Search{Text: "given name0012"}))
	timed("by state", jobs/100, total(Search{Keep: func(s lifecycle.Summary) bool {
		return s.Shown() == lifecycle.Delivering
	}}))
	timed("counts", jobs-jobs/100, func() int {
		return must.Get(x.Count(ctx, Live{}))[lifecycle.Summary{State: lifecycle.Analysed, Taken: true}]
	})
	timed("one scan", 1, func() int { return must.Get(x.Find(ctx, "7", Live{})).Revision })
	timed("due", min(jobs/100, 8), func() int { return len(must.Get(x.DueScans(ctx, Route{Destination: "pacs"}, 8))) })
	timed("open studies", jobs/100, func() int { return len(must.Get(x.OpenStudies(ctx, []string{"pacs"}))) })
	timed("soundness", 0, func() int {
		x.checked.Store(nil)
		must.Do(x.Ping(ctx))
		return 0
	})
	timed("settling", 1, func() (conflicts int) {
		must.Do(x.Change(ctx, Scope{StudyUID: "1.2.new", Pixels: []string{"7"}}, func(f *lifecycle.Facts) error {
			f.Settle(arrival("new", "7", patient("Other", "other", "")), time.Time{})
			conflicts = len(f.Conflicts)
			return nil
		}))
		return conflicts
	})
}

func TestOnlyUptimeExpiresAndNeverWhatIsOwed(t *testing.T) {
	x, ctx := filled(t, 2), t.Context()
	must.Do(x.Age(ctx, time.Minute))
	// This is how the rows look once the clock has jumped decades ahead.
	must.Do(x.exec(ctx,
		`UPDATE series SET settled_at = 0; UPDATE jobs SET created_at = 0, finished_at = 0; UPDATE deliveries SET since = 0`))
	for _, want := range []struct{ scans, results int }{{0, 0}, {2, 1}} {
		must.Do(x.Age(ctx, 40*time.Minute))
		if scans, results := must.Get(x.ExpiredScans(ctx, time.Hour)),
			must.Get(x.ExpiredResults(ctx, time.Hour)); len(scans) != want.scans || len(results) != want.results {
			t.Errorf("expired: %q and %q, want %+v", scans, results, want)
		}
	}

	job := must.Get(x.Find(ctx, "1", Live{}))
	must.Do(x.Change(ctx, Scope{StudyUID: job.StudyUID}, func(f *lifecycle.Facts) error {
		f.Rules = toPACS
		c, _ := f.Case(job.ID)
		return c.Resend("pacs")
	}))
	if must.Get(x.ForgetResults(ctx, job.ID, time.Hour, func() error { return nil })) {
		t.Error("results were removed although a resend had just made them owed")
	}
}

func TestAClockThatGoesBackDelaysNoDelivery(t *testing.T) {
	x, ctx := filled(t, 1), t.Context()
	must.Do(x.exec(ctx, `UPDATE deliveries SET due_at = ?`, time.Now().AddDate(1, 0, 0).UnixMilli()))
	if len(must.Get(x.DueScans(ctx, Route{Destination: "pacs"}, 8))) != 1 {
		t.Error("it is not due")
	}
}

func TestTheLatestFailureIsShown(t *testing.T) {
	x, ctx := filled(t, 1), t.Context()
	for i, reason := range []string{"zzz, the first", "aaa, the latest"} {
		must.Do(x.Postpone(ctx, "pacs", int64(i+1), reason, time.Hour))
		time.Sleep(2 * time.Millisecond)
	}
	debt, group := must.Get(x.Debts(ctx))[0], must.Get(x.DeliveryGroups(ctx, "0"))[0]
	if debt.Reason != "aaa, the latest" || group.Reason != debt.Reason {
		t.Errorf("got %q and %q", debt.Reason, group.Reason)
	}
}

func TestANewMigrationReachesAnExistingNodeOnceOrNotAtAll(t *testing.T) {
	x, ctx, scripts := filled(t, 1), t.Context(), fstest.MapFS{}
	names := must.Get(fs.Glob(migrations, "migrations/*"))
	for _, name := range names {
		scripts[name] = &fstest.MapFile{Data: must.Get(migrations.ReadFile(name))}
	}
	run := func(number int, script string) error {
		all := maps.Clone(scripts)
		all[fmt.Sprintf("migrations/%04d_next.sql", number)] = &fstest.MapFile{Data: []byte(script)}
		return x.transact(ctx, func(tx *sqlx.Tx) error { return migrate(ctx, tx, all) })
	}
	const script = `CREATE TABLE next (n INTEGER)`
	if run(len(names)+2, script) == nil || run(len(names)+1, script+`; nonsense`) == nil {
		t.Error("a gap in the numbers, or a faulty script, went unseen")
	}
	must.Do(errors.Join(run(len(names)+1, script), run(len(names)+1, script), x.exec(ctx, `SELECT n FROM next`)))
	if x.transact(ctx, func(tx *sqlx.Tx) error { return migrate(ctx, tx, migrations) }) == nil {
		t.Error("an older program took the newer tables")
	}
}

func TestALargeStudyIsNeitherLoadedWholeNorHidesAnother(t *testing.T) {
	x, ctx := filled(t, 0), t.Context()
	for _, study := range []struct {
		uid    string
		series int
	}{{"1.1", 100}, {"1.2", 1}} {
		must.Do(x.Change(ctx, Scope{StudyUID: study.uid}, func(f *lifecycle.Facts) error {
			for i := range study.series {
				a := arrival(fmt.Sprint(study.uid, ".", i), "", patient("", "1", ""))
				a.Job.StudyUID, a.Job.SeriesUID, a.Job.Reconstruction = study.uid, a.Job.ScanID, "{}"
				f.Settle(a, time.Time{})
			}
			return nil
		}))
	}
	jobs := must.Get(x.QueuedJobs(ctx, 4))
	if len(jobs) != 5 || jobs[0].ScanID != "1.1.0" || jobs[4].StudyUID != "1.2" {
		t.Fatalf("%d jobs are listed, the last of study %s", len(jobs), jobs[len(jobs)-1].StudyUID)
	}
	if f := must.Get(x.Facts(ctx, must.Get(x.ScopeOf(ctx, jobs[0].ID)))); len(f.Jobs) != 32 {
		t.Errorf("%d jobs bear on one", len(f.Jobs))
	}
}
