package node

import (
	"archive/zip"
	"bytes"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"dentinel/conf"
	"dentinel/internal/dicom"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/admin/erasure"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/nodetest"
	"dentinel/internal/testkit/peertest"
)

func entries(n *nodetest.Node, name string) []string {
	return must.Get(filepath.Glob(filepath.Join(n.Dir, "data", name, "*")))
}

func TestRetentionSparesWhatIsOwed(t *testing.T) {
	n := newNode(t)
	p, late := newPACS(t).start(t), newPACS(t)
	n.Configure("dicom: {quiet: 100ms}\nmodalities: [{ae_title: CBCT}, {ae_title: OWED}]\nstorage: {keep_scans: 100ms, "+
		"keep_results: 100ms}\ndestinations: [%s, %s]",
		p.entry("pacs", ""), late.entry("late", "modalities: [OWED], send: [sr, source]")).Start()
	push(t, n, "OWED", scan("a", "jaws", 16))
	p.await(t, 5, "")
	push(t, n, "CBCT", scan("b", "jaws", 16))
	first := p.await(t, 2, "sr")
	n.Await(1, "scan removed")
	n.Await(1, "results removed")
	if len(entries(n, datadir.Spool)) != 1 || len(entries(n, datadir.Results)) != 1 {
		t.Fatal("want just the older scan and its results, which are owed")
	}
	late.start(t).await(t, 17, "")
	n.Await(2, "scan removed")
	n.Await(2, "results removed")
	if len(entries(n, datadir.Spool))+len(entries(n, datadir.Results)) > 0 {
		t.Error("something is left")
	}

	push(t, n, "CBCT", scan("b", "jaws", 16))
	n.Await(1, "came again unchanged")
	n.Await(3, "scan removed")
	push(t, n, "CBCT", scan("b", "jaws", 18))
	if r := requestOf(p.await(t, 3, "sr")); r.Revision != 2 || len(r.Instances) != 18 || !follows(r, first) {
		t.Errorf("after the removal: %+v", r)
	}
}

var writeFormat = flag.Bool("write-format", false, "write the sample data folder of a new format")

// Each sample holds a scan whose slices and results are owed, a signed and a held one, one that was received but not
// yet settled, and a modality that was added in the console. Never write one again: folders like it are in use. The
// sample of today's format fails the test if somebody edits a migration that those folders have run already.
func TestDataFoldersOfEveryFormatOpen(t *testing.T) {
	const (
		settings = "dicom: {quiet: %s}\nmodalities: [{ae_title: CBCT}]\ndestinations: [%s]"
		send     = "send: [sr, source], modalities: [CBCT]"
	)
	sample := func(format int) string { return fmt.Sprintf("testdata/format-%d.zip", format) }
	fresh := (&site{Node: anotherNode(t), t: t}).run(settings, "100ms", newPACS(t).entry("pacs", send))
	if s := fresh; *writeFormat {
		must.Do(s.api.Peers.SaveModality(t.Context(), alice, conf.Modality{AETitle: "ADDED"}, ""))
		s.reach(s.send("CBCT", scan("owed", "jaws", 16)), admin.Delivering, 1)
		must.Get(s.sign(s.reach(s.send("ADDED", exposed(scan("signed", "jaws", 16), 1)), admin.Analysed, 1).ID))
		s.reach(s.send("ADDED", of("Other^One", "2", exposed(scan("held", "jaws", 16), 1))), admin.Held, 0)
		s.run(settings, "1h", "").send("CBCT", scan("unsettled", "jaws", 17))
		s.stop()
		file := must.Get(os.OpenFile(sample(datadir.Format), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600))
		archive := zip.NewWriter(file)
		must.Do(errors.Join(archive.AddFS(os.DirFS(filepath.Join(s.Dir, "data"))), archive.Close(), file.Close()))
	}
	for format := 1; format <= datadir.Format; format++ {
		s, p := unpacked(t, sample(format)), newPACS(t).start(t)
		if s.run(settings, "100ms", p.entry("pacs", send)); columns(s) != columns(fresh) {
			t.Fatalf("format %d does not come to today's tables; add a migration", format)
		}
		p.await(t, 16+17+2, "")

		first := p.held("sr")[0]
		s.send("CBCT", []*dicom.Dataset{p.held("jaws")[0].Clone().SetInt(dicom.WindowWidth, 99)})
		if r := requestOf(p.await(t, 3, "sr")); r.Revision != 2 || len(r.Instances) != 16 || !follows(r, first) {
			t.Errorf("format %d: %+v", format, r)
		}
		signed := must.Get(s.api.Scans.List(t.Context(), admin.Filter{
			Signed: true, Text: patientID, Sender: "ADDED",
		})).Items[0]
		held := must.Get(s.api.Scans.Get(t.Context(), signed.ID)).Conflict
		must.Do(s.api.Scans.Release(t.Context(), alice, held.ID))
		s.reach(held.ID, admin.Analysed, 1)
		s.send("ADDED", scan("new", "jaws", 1))
	}
}

func unpacked(t *testing.T, sample string) *site {
	s, archive := &site{Node: anotherNode(t), t: t}, must.Get(zip.OpenReader(sample))
	must.Do(errors.Join(os.CopyFS(filepath.Join(s.Dir, "data"), archive), archive.Close()))
	return s
}

// The released commit wrote this sample. Most of its series came as ofA and then, with the same UIDs, as ofB:
//
//	held          the first was signed, and the second is held
//	released      the second was released, so both reports are in the PACS
//	one slice     only one slice came under the second, and is held
//	overwritten   the second came within the quiet time, and the first has no job
//	unsettled     neither has a job
//	resolved      the second was released, and the first retracted as not this patient's
//	turned down   the second was retracted while it was held
//	misfiled      came once, and was retracted as not this patient's
//
// The destination "review" was down, waits for signatures, and has left the settings.
func TestSeriesOfTwoPatientsAreDividedAtTheUpgrade(t *testing.T) {
	t.Parallel()
	s, p, ctx := unpacked(t, "testdata/format-1-conflicts.zip"), newPACS(t).start(t), t.Context()
	data, settings := filepath.Join(s.Dir, "data"), oneScanner+"destinations: ["+p.entry("pacs", "send: [sr, source]")+"]"

	// The first try is cut short after the index has changed, and before the old logs and the format have.
	before := t.TempDir()
	must.Do(os.CopyFS(before, os.DirFS(data)))
	s.run("dicom: {quiet: 1h}").stop()
	for _, path := range append(must.Get(fs.Glob(os.DirFS(before), "spool/*")), "dentinel.json") {
		must.Do(os.WriteFile(filepath.Join(data, path), must.Get(os.ReadFile(filepath.Join(before, path))), 0o600))
	}
	s.run("%s", settings)

	find := func(series, patient string) admin.Detail {
		t.Helper()
		study := scan(series, "jaws", 1)[0].String(dicom.StudyInstanceUID)
		for _, job := range must.Get(s.api.Scans.List(ctx, admin.Filter{Text: study})).Items {
			if job.Patient.ID == patient {
				return must.Get(s.api.Scans.Get(ctx, job.Scan))
			}
		}
		t.Fatalf("%q has no scan of %s", series, patient)
		return admin.Detail{}
	}
	s.Await(2, "job held")
	s.Await(1, "job finished")
	for _, series := range []string{"held", "released", "one slice", "overwritten", "unsettled"} {
		a, b := find(series, patientID), find(series, "OTHER2")
		if a.Conflict == nil || a.Conflict.Scan != b.Scan || b.Conflict == nil || b.Conflict.Scan != a.Scan ||
			slices.ContainsFunc(slices.Concat(a.Jobs, b.Jobs), func(j admin.Job) bool {
				return (j.Scan == a.Scan) != (j.Patient.ID == patientID)
			}) {
			t.Errorf("%s: %+v and %+v", series, a, b)
		}
	}
	if damaged := must.Get(s.api.Node.Jobs.Damaged(ctx)); damaged != nil || len(s.list(admin.Filter{})) != 15 {
		t.Errorf("%d scans, of which %q are damaged", len(s.list(admin.Filter{})), damaged)
	}
	for series, patients := range map[string][2]string{
		"resolved": {patientID, "OTHER2"}, "turned down": {"OTHER2", patientID},
	} {
		wrong, right := find(series, patients[0]), find(series, patients[1])
		if wrong.State != admin.Retracted || right.State != admin.Review || right.Conflict != nil {
			t.Errorf("%s: %+v and %+v", series, wrong, right)
		}
		s.wantError(s.api.Scans.Reanalyze(ctx, alice, wrong.Scan), admin.ErrConflict, "not this patient's")
	}
	s.wantError(s.api.Scans.Reanalyze(ctx, alice, find("misfiled", patientID).Scan), admin.ErrConflict,
		"not this patient's")
	must.Get(s.sign(find("released", patientID).Scan))
	if debts := s.debts(); !slices.ContainsFunc(debts, func(d admin.Debt) bool { return d.Removed && d.Objects == 2 }) {
		t.Errorf("want both signed reports owed to the removed destination, got %+v", debts)
	}

	// Each patient's instances are whole, are found again by a resend, and outlast the other's erasure.
	must.Do(s.api.Scans.Release(ctx, alice, find("held", "OTHER2").Scan))
	peertest.Eventually(t, "the released scan and its report", func() bool {
		return len(slices.DeleteFunc(p.under("OTHER2"), func(o *dicom.Dataset) bool {
			return o.String(dicom.StudyInstanceUID) != find("held", "OTHER2").StudyUID
		})) == 17
	})
	s.send("CBCT", exposed(scan("held", "jaws", 16), 1))
	s.send("CBCT", of("Other^One", "OTHER2", exposed(scan("released", "jaws", 16), 2)))
	s.Await(2, "came again unchanged")
	peertest.Eventually(t, "the erasure", func() bool {
		_, err := erasure.New(s.api).Erase(ctx, alice, erasure.Who{PatientID: "OTHER2"}, false)
		return err == nil
	})
	must.Do(s.api.Scans.Release(ctx, alice, find("overwritten", patientID).Scan))
	s.reach(find("overwritten", patientID).Scan, admin.Delivered, 1)
	if s.Secrets = []string{"OTHER2"}; s.traces() != nil || must.Get(s.api.Node.Jobs.Damaged(ctx)) != nil ||
		find("held", patientID).SignedBy == "" || len(s.list(admin.Filter{})) != 8 {
		t.Errorf("after the erasure the patient is in %q, or the other's scans have suffered", s.traces())
	}
}

// columns names each table, index and trigger of a node, and each column.
func columns(s *site) (names string) {
	db := must.Get(sql.Open("sqlite", filepath.Join(s.Dir, "data", datadir.Index)))
	err := db.QueryRow(`SELECT group_concat(m.name || '.' || coalesce(c.name, '') ORDER BY m.name, c.name)
		FROM sqlite_schema m LEFT JOIN pragma_table_info(m.name) c`).Scan(&names)
	must.Do(errors.Join(err, db.Close()))
	return names
}

func TestAWatchedFolderGoesByContent(t *testing.T) {
	folder := t.TempDir()
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	for i, image := range scan("a", "jaws", 16) {
		must.Get(must.Get(archive.Create(fmt.Sprint(i))).Write(encode(image)))
	}
	must.Do(archive.Close())
	for name, content := range map[string][]byte{
		"export.bin": zipped.Bytes(), "viewer.dat": []byte("PK\x03\x04 and no zip"),
		"notes.dcm": encode(dicom.New().Set(dicom.SOPClassUID, "1.3.6.1.4.1.99999.1")),
	} {
		must.Do(os.WriteFile(filepath.Join(folder, name), content, 0o600))
	}
	_, p := startPair(t, fmt.Sprintf("%sfolders: [{name: export, path: %q, quiet: 100ms}]", oneScanner, folder), "")
	if r := requestOf(p.await(t, 1, "sr")); len(r.Instances) != 16 || r.PossiblyIncomplete {
		t.Errorf("%+v", r)
	}
}
