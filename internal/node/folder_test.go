package node

import (
	"archive/zip"
	"bytes"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"dentinel/conf"
	"dentinel/internal/dicom"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/nodetest"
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

func TestADamagedScanIsNeitherAnalysedNorForwarded(t *testing.T) {
	n := newNode(t)
	p := newPACS(t).start(t)
	n.Configure("dicom: {quiet: 1h}\nmodalities: [{ae_title: CBCT}]").Start()
	push(t, n, "CBCT", scan("a", "jaws", 16))
	n.Stop(syscall.SIGTERM)
	log := entries(n, datadir.Spool)[0]
	text := must.Get(os.ReadFile(log))
	text[bytes.Index(text, []byte("\xe0\x7f\x10\x00"))+50]++
	must.Do(os.WriteFile(log, text, 0o600))

	n.Configure(oneScanner+"destinations: [%s]", p.entry("pacs", "send: [sr, source]")).Start()
	if !says(p.await(t, 1, notice), "damaged") {
		t.Error("the notice does not give the reason")
	}
	n.Await(1, "still owed", "damaged")
	if p.await(t, 15, "jaws"); len(p.held("")) != 16 {
		t.Errorf("%d objects, want 15 slices and the notice", len(p.held("")))
	}
}

var writeFormat = flag.Bool("write-format", false, "write the sample data folder of a new format")

// Each sample holds a scan whose slices and results are owed, a signed and a held one, one that was received but not
// yet settled, and a modality that was added in the console. Never write one again: folders like it are in use.
func TestDataFoldersOfEveryFormatOpen(t *testing.T) {
	const (
		settings = "dicom: {quiet: %s}\nmodalities: [{ae_title: CBCT}]\ndestinations: [%s]"
		send     = "send: [sr, source], modalities: [CBCT]"
	)
	sample := func(format int) string { return fmt.Sprintf("testdata/format-%d.zip", format) }
	fresh := (&site{Node: anotherNode(t), t: t}).run(settings, "100ms", newPACS(t).entry("pacs", send))
	if s := fresh; *writeFormat {
		must.Do(s.api.Peers.SaveModality(t.Context(), alice, conf.Modality{AETitle: "ADDED"}))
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
		s, p, archive := &site{Node: anotherNode(t), t: t}, newPACS(t).start(t), must.Get(zip.OpenReader(sample(format)))
		must.Do(errors.Join(os.CopyFS(filepath.Join(s.Dir, "data"), archive), archive.Close()))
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

// columns names each table, index and trigger of a node, and each column.
func columns(s *site) (names string) {
	db := must.Get(sql.Open("sqlite", filepath.Join(s.Dir, "data", datadir.Index)))
	err := db.QueryRow(`SELECT group_concat(m.name || '.' || coalesce(c.name, '') ORDER BY m.name, c.name)
		FROM sqlite_schema m LEFT JOIN pragma_table_info(m.name) c`).Scan(&names)
	must.Do(errors.Join(err, db.Close()))
	return names
}
