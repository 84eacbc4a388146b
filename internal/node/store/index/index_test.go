package index

import (
	"flag"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"

	"dentinel/internal/dicom"
	"dentinel/internal/testkit/must"
)

var history = flag.Int("history", 300, "how many jobs the test of a long history makes")

func patient(name, id, born string) *dicom.Dataset {
	return dicom.New().Set(dicom.PatientName, name).Set(dicom.PatientID, id).Set(dicom.PatientBirthDate, born)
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
			job := must.Get(settleAll(ctx, tx, []Settlement{{Job: Job{
				SeriesID: id, StudyUID: "1.2." + id, Key: id, Pixels: id, LogSize: 1, Sender: "CBCT", State: Queued,
				Header: Header{patient(fmt.Sprintf("Name%05d^Given", i), id, "")},
			}}}, time.Time{}))[0]
			verdict := Verdict{JobID: job.ID, State: Analysed, Revision: 1}
			for k := range 5 {
				o := Object{SeriesID: id, JobID: job.ID, Kind: "sr", UID: fmt.Sprint(i, ".", k)}
				o.File = o.UID
				verdict.Results = append(verdict.Results, Routed{Object: o, To: []string{"pacs"}})
			}
			must.Do(finish(ctx, tx, verdict))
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
	timed("by state", jobs/100, total(Search{States: []string{"delivering"}}))
	timed("counts", jobs-jobs/100, func() int { return must.Get(x.Count(ctx, Live{}))["delivered"] })
	timed("one scan", 1, func() int { return must.Get(x.Find(ctx, "7", nil)).Revision })
	timed("due", min(jobs/100, 8), func() int { return len(must.Get(x.DueSeries(ctx, "pacs", 8))) })
	timed("settling", 1, func() int {
		job := Job{SeriesID: "new", Key: "new", Pixels: "7", State: Queued, Header: Header{patient("Other", "other", "")}}
		return map[State]int{Held: 1}[must.Get(x.Settle(ctx, []Settlement{
			{Job: job, Sources: []Routed{{Object: Object{SeriesID: "new", Kind: "source"}}}},
		}, time.Time{}))[0].State]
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

	job := must.Get(x.Find(ctx, "1", nil))
	must.Do(x.Owe(ctx, []Routed{{Object: must.Get(x.JobResults(ctx, job.ID))[0].Object, To: []string{"pacs"}}}))
	if must.Get(x.ForgetResults(ctx, job.ID, time.Hour, func() error { return nil })) {
		t.Error("results were removed although a resend had just made them owed")
	}
}

func TestAClockThatGoesBackDelaysNoDelivery(t *testing.T) {
	x, ctx := filled(t, 1), t.Context()
	must.Do(x.exec(ctx, `UPDATE deliveries SET due_at = ?`, time.Now().AddDate(1, 0, 0).UnixMilli()))
	if len(must.Get(x.DueSeries(ctx, "pacs", 8))) != 1 {
		t.Error("it is not due")
	}
}

func TestSamePatient(t *testing.T) {
	for _, c := range []struct {
		a, b *dicom.Dataset
		same bool
	}{
		{patient("A", "1", "19800101"), patient("B", "1", "19800101"), true},
		{patient("A", "1", "19800101"), patient("A", "1", "19900101"), true},
		{patient("A", "1", "19800101"), patient("B", "1", "19900101"), false},
		{patient("A", "1", ""), patient("A", "2", ""), false},
		{patient("A", "1", ""), patient("A", "", ""), false},
		{patient("Zoë^^", "", ""), patient("ZOE", "", ""), true},
		{patient("A", "", ""), patient("B", "", ""), false},
		{patient("A", "1", "").Set(dicom.IssuerOfPatientID, "X"), patient("A", "1", ""), true},
		{
			patient("A", "1", "").Set(dicom.IssuerOfPatientID, "X"),
			patient("A", "1", "").Set(dicom.IssuerOfPatientID, "Y"), false,
		},
	} {
		if a, b := (Job{Header: Header{c.a}}), (Job{Header: Header{c.b}}); a.SamePatient(b) != c.same ||
			b.SamePatient(a) != c.same {
			t.Errorf("%q and %q: want %v", a.searchable(), b.searchable(), c.same)
		}
	}
}
