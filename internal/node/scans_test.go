package node

import (
	"archive/zip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"dentinel/internal/dicom"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/nodetest"
)

func startPair(t *testing.T, settings, send string) (*nodetest.Node, *pacs) {
	t.Helper()
	n := newNode(t)
	p := newPACS(t).start(t)
	return n.Configure("%s\ndestinations: [%s]", settings, p.entry("pacs", send)).Start(), p
}

func TestRevisions(t *testing.T) {
	n, p := startPair(t, oneScanner, "")
	images := scan("a", "jaws", 24)
	push(t, n, "CBCT", images[:20])
	first := p.await(t, 1, "sr")
	if r := requestOf(first); r.Revision != 1 || len(r.Instances) != 20 || r.PossiblyIncomplete || r.Predecessors != nil {
		t.Errorf("first: %+v", r)
	}

	push(t, n, "CBCT", images[20:])
	second := p.await(t, 2, "sr")
	if r := requestOf(second); r.Revision != 2 || len(r.Instances) != 24 || !follows(r, first) {
		t.Errorf("after late slices: %+v", r)
	}

	slices.Reverse(images)
	push(t, n, "CBCT", images)
	n.Await(1, "came again unchanged")
	push(t, n, "CBCT", []*dicom.Dataset{images[3].SetInt(dicom.WindowWidth, 99)})
	if r := requestOf(p.await(t, 3, "sr")); r.Revision != 3 || len(r.Instances) != 24 || !follows(r, second) ||
		follows(r, first) {
		t.Errorf("after changed content: %+v", r)
	}
	p.await(t, 15, "")
	if jobs := n.Count("job queued"); jobs != 3 || len(p.held("")) != 15 {
		t.Errorf("%d jobs made %d objects", jobs, len(p.held("")))
	}
}

func TestASeriesWaitsForItsAssociationsAndItsGaps(t *testing.T) {
	n, p := startPair(t, strings.Replace(oneScanner, "400ms", "1h", 1), "")
	images := scan("a", "jaws", 40)
	open := must.Get(offer(t.Context(), n, "CBCT", images[:18]))
	push(t, n, "CBCT", scan("b", "jaws", 16)) // Its report shows that the quiet time has passed.
	p.await(t, 1, "sr")
	push(t, n, "CBCT", images[30:])
	must.Do(open.Close())
	n.Await(1, "waiting for the rest", "incomplete")
	abort(must.Get(offer(t.Context(), n, "CBCT", images[18:30])))
	n.Await(1, "waiting for the rest", "broke off")

	push(t, n, "CBCT", images)
	if r := requestOf(p.await(t, 2, "sr")); r.Revision != 1 || len(r.Instances) != 40 || r.PossiblyIncomplete {
		t.Errorf("%+v", r)
	}
}

func TestHalfAScanGivesNoConfidentReport(t *testing.T) {
	n, p := startPair(t, oneScanner, "")
	abort(must.Get(offer(t.Context(), n, "CBCT", scan("a", "jaws", 40)[:20])))
	if !requestOf(p.await(t, 1, "sr")).PossiblyIncomplete {
		t.Error("an abort left no doubt")
	}

	must.Get(offer(t.Context(), n, "CBCT", scan("b", "jaws", 40)[:20]))
	n.Stop(syscall.SIGKILL)
	n.Start()
	for count := 2; ; count++ { // The first report may come twice.
		if report := p.await(t, count, "sr"); requestOf(report).Seed != requestOf(p.held("sr")[0]).Seed {
			if !requestOf(report).PossiblyIncomplete {
				t.Error("the node's own death left no doubt")
			}
			break
		}
	}

	push(t, n, "CBCT", slices.Delete(scan("c", "jaws", 40), 15, 25))
	if !says(p.await(t, 1, notice), "incomplete") {
		t.Error("the notice does not name the gap")
	}
}

func TestTheBetterReconstructionGivesTheCurrentReport(t *testing.T) {
	n, p := startPair(t, "dicom: {quiet: 500ms, incomplete_after: 3s}\nmodalities: [{ae_title: CBCT}]", "")
	push(t, n, "CBCT", append(scan("a", "coarse", 20), scan("a", "fine", 30)...))
	n.Await(1, "state=skipped", "at least as good")
	fine := p.await(t, 1, "sr")
	if r := requestOf(fine); len(r.Instances) != 30 || r.Revision != 1 {
		t.Errorf("of two sent together: %+v", r)
	}

	abort(must.Get(offer(t.Context(), n, "CBCT", scan("a", "broken off", 44)[:42])))
	n.Await(2, "state=skipped", "at least as good")
	push(t, n, "CBCT", scan("a", "crash", 36))
	n.Await(1, "state=failed", "objects=0")

	push(t, n, "CBCT", scan("a", "finer", 40))
	if r := requestOf(p.await(t, 2, "sr")); len(r.Instances) != 40 || r.Revision != 2 || !follows(r, fine) ||
		len(p.held(notice)) > 0 {
		t.Errorf("after a better one: %+v", r)
	}
}

func TestAWholeStudyIsForwardedOnceAndNeverLoops(t *testing.T) {
	n := newNode(t)
	p, other := newPACS(t).start(t), newPACS(t).start(t)
	n.Configure("dicom: {quiet: 100ms}\nmodalities: [{ae_title: CBCT}, {ae_title: ROUTER}, {ae_title: "+
		"PACS}]\ndestinations: [%s, %s]",
		p.entry("pacs", "send: [sr, text_sr, image, source]"), other.entry("other", "send: [sr], modalities: [PACS]")).Start()
	study := scan("a", "jaws", 16)
	for _, class := range []string{
		dicom.XRayRadiationDoseSRStorage, dicom.DigitalXRayImageStorage, "1.3.6.1.4.1.99999.1",
	} {
		study = append(study, scan("a", class, 1)[0].Set(dicom.SOPClassUID, class).Delete(dicom.ImagePositionPatient))
	}
	study = append(study, scan("a", "scout", 1)[0].Set(dicom.ImageType, "ORIGINAL", "PRIMARY", "LOCALIZER"))
	push(t, n, "CBCT", study)
	p.await(t, 23, "")
	n.Await(4, "series skipped", "not a 3D scan")

	// The PACS routes all that it holds back, altered each time.
	for round, title := range []string{"ROUTER", "ROUTER", "PACS"} {
		var back []*dicom.Dataset
		for _, object := range p.held("") {
			back = append(back, object.Clone().Set(dicom.AccessionNumber, fmt.Sprint("round", round)))
		}
		push(t, n, title, back)
		n.Await(8*(round+1)+5, "series=", "instances=")
	}

	push(t, n, "PACS", scan("b", "from the PACS", 16))
	p.await(t, 26, "")
	other.await(t, 1, "sr")
	if len(p.held("")) != 26 || len(p.held("sr")) != 2 || len(other.held("")) != 1 || n.Count("job queued") != 2 {
		t.Errorf("the PACS got %d objects, and the other %d", len(p.held("")), len(other.held("")))
	}
}

func TestAFailingAnalysisCostsThatJobAlone(t *testing.T) {
	for description, c := range map[string]struct{ limit, reason string }{
		"crash": {"workers: 2", "stopped unexpectedly"},
		"hang":  {"timeout: 4s", "took longer than its limit of 4s"},
		"hoard": {"memory: 250MiB", "more memory than its limit of 250 MiB"},
	} {
		t.Run(description, func(t *testing.T) {
			n, p := startPair(t, oneScanner+"analysis: {"+c.limit+"}", "send: [pdf]")
			push(t, n, "CBCT", scan("a", description, 16))
			push(t, n, "CBCT", scan("b", "jaws", 16))
			if !says(p.await(t, 1, notice), c.reason) {
				t.Error("the notice does not give the reason")
			}
			p.await(t, 1, "pdf")
		})
	}
}

func TestAJobWaitsWhileNoScanCouldBeAnalysed(t *testing.T) {
	library := filepath.Join(t.TempDir(), "runtime.so")
	must.Do(os.WriteFile(library, nil, 0o600))
	n, p := startPair(t, fmt.Sprintf("%sanalysis: {onnxruntime: %q}", oneScanner, library), "")
	must.Do(os.Remove(library))
	push(t, n, "CBCT", scan("a", "jaws", 16))
	n.Await(3, "paused", "no runtime")
	must.Do(os.WriteFile(library, nil, 0o600))
	if p.await(t, 1, "").String(dicom.SeriesDescription) == notice {
		t.Error("the missing library was held against the scan")
	}
}

func TestAResendIsAnalysedAgainAfterAMend(t *testing.T) {
	const settings = "dicom: {quiet: 100ms}\nmodalities: [{ae_title: CBCT, %s}]"
	n, p := startPair(t, fmt.Sprintf(settings, ""), "")
	unplaced, placed, failing := scan("a", "jaws", 16), scan("b", "jaws", 17), scan("c", "jaws", 18)
	for _, image := range unplaced {
		image.Delete(dicom.ImagePositionPatient)
	}
	for _, image := range failing {
		image.Delete(dicom.ImageOrientationPatient)
	}
	all := slices.Concat(unplaced, placed, failing)
	push(t, n, "CBCT", all)
	n.Await(3, "job finished")
	push(t, n, "CBCT", all)
	n.Await(3, "came again unchanged")

	for round, direction := range []string{"feet_to_head", "head_to_feet"} {
		p.await(t, 7+6*round, "")
		n.Stop(syscall.SIGTERM)
		n.Configure(settings+"\ndestinations: [%s]", "slice_direction: "+direction, p.entry("pacs", "")).Start()
		push(t, n, "CBCT", all)
		if r := requestOf(p.await(t, 2+round, "sr")); r.SliceDirection != direction || r.Revision != 2+round ||
			len(r.Instances) != 16 {
			t.Errorf("%s: %+v", direction, r)
		}
		n.Await(4+round, "came again unchanged", "instances=")
	}
	p.await(t, 4, notice)
}

func TestAResendIsAnalysedAgainUnderOtherAxes(t *testing.T) {
	n, p := startPair(t, oneScanner, "")
	push(t, n, "CBCT", scan("a", "jaws", 16))
	p.await(t, 1, "sr")
	n.Configure("dicom: {quiet: 100ms}\nmodalities: [{ae_title: CBCT, axes: LPI}]\ndestinations: [%s]",
		p.entry("pacs", "")).Signal(syscall.SIGHUP)
	n.Await(1, "reloaded")
	push(t, n, "CBCT", scan("a", "jaws", 16))
	if r := requestOf(p.await(t, 2, "sr")); r.Axes != "LPI" || r.SliceDirection != "" || r.Revision != 2 {
		t.Errorf("%+v", r)
	}
}

func TestWatchedFolder(t *testing.T) {
	folder := t.TempDir()
	export := func(name string, images []*dicom.Dataset) (last string) {
		must.Do(os.MkdirAll(filepath.Join(folder, name, "DICOM"), 0o700))
		must.Do(os.WriteFile(filepath.Join(folder, name, "viewer.exe"), []byte("MZ"), 0o600))
		for i, image := range images {
			last = filepath.Join(folder, name, "DICOM", fmt.Sprint("I", i))
			must.Do(os.WriteFile(last, encode(image), 0o600))
		}
		return last
	}
	export(patientName, scan("a", "jaws", 16))
	cut := export(patientID, scan("b", "jaws", 20))
	whole := must.Get(os.ReadFile(cut))
	must.Do(os.Truncate(cut, int64(len(whole)-100)))

	const settings = "dicom: {quiet: 100ms, incomplete_after: 1h}\nfolders: [{name: export, path: %q, quiet: 200ms, " +
		"character_set: ISO_IR 100, delete_imported: %v}]"
	n, p := startPair(t, fmt.Sprintf(settings, folder, false), "")
	if r := requestOf(p.await(t, 1, "sr")); len(r.Instances) != 16 || r.Charset != "ISO_IR 100" {
		t.Errorf("%+v", r)
	}
	n.Await(1, "waiting for the rest")
	must.Do(os.WriteFile(cut, whole, 0o600))
	if r := requestOf(p.await(t, 2, "sr")); len(r.Instances) != 20 || r.PossiblyIncomplete {
		t.Errorf("once the file was whole: %+v", r)
	}

	n.Stop(syscall.SIGTERM)
	zipped := filepath.Join(folder, patientName+".ZIP")
	file := must.Get(os.Create(zipped))
	archive := zip.NewWriter(file)
	for i, image := range scan("c", "jaws", 18) {
		must.Get(must.Get(archive.Create(fmt.Sprint("../", i))).Write(encode(image)))
	}
	must.Do(archive.Close())
	must.Do(file.Close())
	n.Configure(settings+"\ndestinations: [%s]", folder, true, p.entry("pacs", "")).Start()
	if r := requestOf(p.await(t, 3, "sr")); len(r.Instances) != 18 {
		t.Errorf("from a zip: %+v", r)
	}
	if _, err := os.Stat(zipped); err == nil || len(must.Get(os.ReadDir(filepath.Dir(cut)))) != 20 ||
		n.Count("export imported") != 4 {
		t.Error("only the zip was new, and so only it should have been imported and deleted")
	}
}
