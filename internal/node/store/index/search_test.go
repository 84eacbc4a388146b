package index

import (
	"io/fs"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"
	"time"

	"github.com/jmoiron/sqlx"

	"dentinel/internal/dicom"
	"dentinel/internal/node/lifecycle"
	"dentinel/internal/testkit/must"
)

func settle(t *testing.T, x *Index, id string, header *dicom.Dataset) (job *lifecycle.Job) {
	must.Do(x.Change(t.Context(), Scope{StudyUID: "1.2." + id}, func(f *lifecycle.Facts) error {
		job = f.Settle(arrival(id, id, header), time.Time{})
		return nil
	}))
	return job
}

func TestASearchFindsWhatPeopleType(t *testing.T) {
	x := filled(t, 0)
	jobs := []*lifecycle.Job{
		settle(t, x, "dk", patient("Sørensen^Lærke", "D1", "19710309").Set(dicom.StudyDate, "20261224")),
		settle(t, x, "pl", patient("Łukasiewicz^May", "P1", "19710903").Set(dicom.StudyDate, "20260502")),
		settle(t, x, "tr", patient("Yıldız^İpek", "24-12-2026", "")),
		settle(t, x, "vn", patient("Nguyễn^Đức", "V1", "").Set(dicom.StudyDate, "20260530")),
	}
	for text, want := range map[string][]string{
		"":         {"dk", "pl", "tr", "vn"},
		"sorensen": {"dk"}, "SØRENSEN laerke": {"dk"}, "lukasiewicz": {"pl"}, "YILDIZ ipek": {"tr"}, "duc": {"vn"},
		"24 Dec 2026": {"dk"}, "24. december 2026": {"dk"}, "Dec 24th, 2026": {"dk"}, "24-DEC-26": {"dk"},
		"24.12.2026": {"dk", "tr"}, "24. 12. 2026": {"dk", "tr"}, "12/24/2026": {"dk"}, "2026-12-24": {"dk"},
		"sorensen 9.3.71": {"dk"}, "1971/3/9": {"dk"}, "9/3/1971": {"dk", "pl"}, "9 Mar 1971 24 Dec 2026": {"dk"},
		"May 2026": {"pl", "vn"}, "may 1971": {"pl"}, "25 Dec 2026": nil, "31.02.2026": nil,
		"?": nil, "%": nil, "* _": nil,
	} {
		var listed, matched []string
		page, _, err := x.List(t.Context(), Search{Text: text, Limit: 9})
		must.Do(err)
		for _, job := range slices.Backward(page) {
			listed = append(listed, job.ScanID)
		}
		for _, job := range jobs {
			if Matches(job, text) {
				matched = append(matched, job.ScanID)
			}
		}
		if !slices.Equal(listed, want) || !slices.Equal(matched, want) {
			t.Errorf("%q finds %v when stored and %v when arriving, want %v", text, listed, matched, want)
		}
	}
}

func TestNamesThatWereStoredWithStrokesAreFoundAfterAnUpgrade(t *testing.T) {
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "index.db")
	earlier := fstest.MapFS{}
	for _, name := range must.Get(fs.Glob(migrations, "migrations/000[12]_*")) {
		earlier[name] = &fstest.MapFile{Data: must.Get(migrations.ReadFile(name))}
	}
	old := &Index{db: sqlx.MustOpen("sqlite", path)}
	must.Do(old.transact(ctx, func(tx *sqlx.Tx) error {
		must.Do(migrate(ctx, tx, earlier))
		_, err := tx.ExecContext(ctx, `INSERT INTO series VALUES ('a', '1', '2', 1, 1, NULL, NULL);
			INSERT INTO jobs (id, series_id, key, log_size, instances, pixels, sender, shadow, incomplete, direction,
				reconstruction, state, reason, signed_by, original, created_at, search)
			VALUES ('j', 'a', '', 1, 1, '', '', 0, 0, '', '', 'queued', '', '', '', 1, 'øłıđðħŧæœþ')`)
		return err
	}))
	must.Do(old.db.Close())
	x := must.Get(Open(ctx, path))
	defer func() { must.Do(x.Close()) }()
	if _, total, err := x.List(ctx, Search{Text: "ØŁIĐÐĦŦÆŒÞ"}); total != 1 {
		t.Errorf("found %d: %v", total, err)
	}
}

func TestTheAuditLogFindsAnExpiredScanAndOutlastsAWrongDate(t *testing.T) {
	x, ctx := filled(t, 2), t.Context()
	must.Do(x.Audit(ctx, []Entry{{Time: Time{time.Now().AddDate(-20, 0, 0)}, Action: "view", Scan: "1"}}, false))
	must.Do(x.write(ctx, func(tx *sqlx.Tx) error {
		tx.MustExecContext(ctx, `UPDATE series SET settled_size = 0; UPDATE jobs SET removed = 1`)
		return forgetPatient(ctx, tx, "1")
	}))
	for _, step := range []struct {
		uptime time.Duration
		want   []string
	}{{time.Minute, []string{"1"}}, {time.Hour, nil}} {
		must.Do(x.Age(ctx, step.uptime))
		must.Get(x.ExpireAudit(ctx, time.Hour))
		if got := must.Get(x.AuditedScans(ctx, "NAME00001")); !slices.Equal(got, step.want) {
			t.Errorf("after %v it finds %v", step.uptime, got)
		}
	}
}
