package console

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"dentinel/internal/console/account"
	"dentinel/internal/dicom"
	"dentinel/internal/node/admin"
	"dentinel/internal/results/analyze"
	"dentinel/internal/results/picture"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

func (v visitor) sign(job admin.Job, version string) reply {
	return v.post("/studies/"+job.ID+"/sign", "version", version)
}

func (s *site) stored(job admin.Job, name string) string {
	return filepath.Join(s.Dir, "data", "results", job.ID, name)
}

// flip changes one bit, just after the first place where a file has a text.
func flip(path, after string) (undo func()) {
	whole := must.Get(os.ReadFile(path))
	damaged := bytes.Clone(whole)
	damaged[bytes.Index(whole, []byte(after))+len(after)] ^= 4
	must.Do(os.WriteFile(path, damaged, 0o600))
	return func() { must.Do(os.WriteFile(path, whole, 0o600)) }
}

// pdfPages returns the text of each page, with single spaces.
func pdfPages(t *testing.T, name, pdf string) (pages []string) {
	t.Helper()
	save(t, name, []byte(pdf))
	path := filepath.Join(t.TempDir(), name)
	must.Do(os.WriteFile(path, []byte(pdf), 0o600))
	text := peertest.Run(t, peertest.Tool(t, "pdftotext", "poppler-utils"), path, "-")
	if strings.Contains(text, "Syntax") {
		t.Errorf("%s is not valid: %.300s", name, text)
	}
	for page := range strings.SplitSeq(strings.TrimSuffix(text, "\f"), "\f") {
		pages = append(pages, strings.Join(strings.Fields(page), " "))
	}
	return pages
}

func TestADamagedFileIsNeitherSignedNorServedNorBackedUp(t *testing.T) {
	t.Parallel()
	s := newSite(t, scanner)
	ada, job := s.staff("ada", account.Reporter), s.send(odalys, admin.Analysed)
	version, study := ada.version(job), "/studies/"+job.ID
	backup := func(query string) error { return s.Download(t.Context(), get, "/backup"+query, nil, new(bytes.Buffer)) }
	wantNoBackup := func(damage string) {
		t.Helper()
		if err := backup(""); err == nil || !strings.Contains(err.Error(), job.Scan) {
			t.Errorf("with %s, the backup gives %v", damage, err)
		}
	}
	pdf, _ := pdfOf(must.Get(s.Job(t.Context(), job.ID)))
	for _, c := range []struct {
		file, after, page string
		signs             bool // the signed report is drawn from it
	}{
		{analyze.EvidenceFile, `"distance_mm": `, "/files/evidence.json", true},
		{analyze.ViewFile, "", "/panorama", true},
		{analyze.SourceFile, "1.2.840.", "/review", true},
		{pdf.Name, "%PDF-", "/files/report.pdf", false},
	} {
		undo := flip(s.stored(job, c.file), c.after)
		ada.get(study+c.page).want(http.StatusInternalServerError, "damaged")
		if c.signs {
			ada.sign(job, version).want(http.StatusInternalServerError, "damaged")
		}
		wantNoBackup(c.file + " damaged")
		undo()
	}
	undo := flip(s.stored(job, analyze.EvidenceFile), `"distance_mm": `)
	if page := ada.get(study).want(http.StatusOK, "cannot be read").text; strings.Contains(page, "4.8 mm") {
		t.Error("the study's page shows the damaged length")
	}
	undo()
	must.Do(backup(""))
	ada.sign(job, version).want(http.StatusSeeOther)

	must.Do(os.Remove(filepath.Join(s.Dir, "data", "spool", job.Scan+".log")))
	wantNoBackup("the scan missing")
	must.Do(backup("?allow_damaged=true"))
}

func TestACrashWhileDrawingCostsOnlyThatSignature(t *testing.T) {
	t.Parallel()
	s := newSite(t, scanner)
	ada, job := s.staff("ada", account.Reporter), s.send(odalys, admin.Analysed)
	repair := s.cue("broken")
	ada.sign(job, ada.version(job)).want(http.StatusInternalServerError)
	repair()
	ada.sign(job, ada.version(job)).want(http.StatusSeeOther)
	if d := must.Get(s.Job(t.Context(), job.Scan)); d.SignedBy != "ada" || d.Revision != 2 {
		t.Errorf("after the second try: %+v", d.Job)
	}
}

func TestARetractedReportDownloadsWithAMark(t *testing.T) {
	t.Parallel()
	s := newSite(t, scanner)
	ada, job := s.staff("ada", account.Reporter), s.send(odalys, admin.Analysed)
	files := "/studies/" + job.ID + "/files/"
	before := pdfPages(t, "standing.pdf", ada.get(files+plainPDF).want(http.StatusOK).text)
	ada.post("/studies/"+job.ID+"/retract", "reason", "A mix-up").want(http.StatusSeeOther)

	after := pdfPages(t, "retracted.pdf", ada.get(files+plainPDF).want(http.StatusOK).text)
	lacksMark := func(page string) bool { return !strings.Contains(page, picture.RetractedMark) }
	if !lacksMark(before[0]) || len(after) != len(before) || slices.ContainsFunc(after, lacksMark) ||
		!strings.Contains(after[0], odalys.id) {
		t.Errorf("the pages of the retracted PDF are %q", after)
	}
	ada.get(files+analyze.ReportFile).want(http.StatusOK, picture.RetractedMark, "Impression")
	pdf, _ := pdfOf(must.Get(s.Job(t.Context(), job.ID)))
	if object := ada.get(files + pdf.Name); object.text != string(must.Get(os.ReadFile(s.stored(job, pdf.Name)))) ||
		!strings.Contains(object.Header.Get("Content-Disposition"), "RETRACTED") {
		t.Error("the DICOM object has other bytes under its UID, or its file name has no mark")
	}
}

func TestAStaleFormIsRefused(t *testing.T) {
	t.Parallel()
	address := peertest.FreeAddress(t)
	s := newSite(t, scanner+toOrthanc, address, "auto")
	root := s.staff("root", account.Administrator)
	must.Get(s.AddAccount(t.Context(), account.Account{Name: "vic", Role: account.Viewer}))
	for _, c := range []struct {
		page, form   string
		mine, theirs []string
		list, stays  string
	}{
		{
			"/accounts", "/accounts/vic", []string{"role", "viewer"}, []string{"disabled", "true"},
			"/accounts", `"disabled":true`,
		},
		{
			"/peers/destination?name=pacs", "/peers/destination",
			[]string{"name", "pacs", "ae_title", "ORTHANC", "address", address, "send", "sr"},
			[]string{"release", "after_review"}, "/destinations", "after_review",
		},
		{
			"/peers/modality?name=CBCT1", "/peers/modality", []string{"ae_title", "CBCT1"}, []string{"shadow", "true"},
			"/modalities", `"shadow":true`,
		},
	} {
		version := regexp.MustCompile(`(?s)action="` + c.form + `".*?name="version" value="(\w+)"`).
			FindStringSubmatch(root.get(c.page).want(http.StatusOK).text)[1]
		mine := append(c.mine, "version", version)
		root.post(c.form, slices.Concat(mine, c.theirs)...).want(http.StatusSeeOther)
		refusal := root.post(c.form, mine...)
		if refusal.StatusCode == http.StatusSeeOther {
			refusal = root.get(refusal.Header.Get("Location"))
		}
		refusal.want(refusal.StatusCode, "nothing was saved")
		if c.page == "/accounts" { // A reset would enable it too.
			root.post(c.form+"/reset", "version", version)
		}
		var list bytes.Buffer
		if must.Do(s.Download(t.Context(), get, c.list, nil, &list)); !strings.Contains(list.String(), c.stays) {
			t.Errorf("the old form of %s has undone a change: %s", c.form, &list)
		}
	}
}

// sendAs pushes a scan's instances, with their UIDs, under other details.
func (s *site) sendAs(title string, c scan, name, id string) {
	s.t.Helper()
	dir := c.write(s.t)
	for _, path := range must.Get(filepath.Glob(filepath.Join(dir, "*"))) {
		image := must.Get(dicom.ReadFile(path)).Set(dicom.PatientName, name).Set(dicom.PatientID, id)
		must.Do(dicom.WriteFile(path, image, dicom.ExplicitVRLittleEndian))
	}
	if err := s.store(title, dir); err != nil {
		s.t.Fatal(err)
	}
}

func TestBrowserCorrectsAnIdentity(t *testing.T) {
	t.Parallel()
	pacs := peertest.StartOrthanc(t, peertest.OrthancOptions{})
	s := newSite(t, "modalities: [{ae_title: CBCT1}, {ae_title: ROUTER}]\n"+toOrthanc, pacs.Address, "after_review")
	s.staff("root", account.Administrator)
	ada, job := s.staff("ada", account.Reporter), s.send(odalys, admin.Review)
	const impression = "Compare with last year."
	ada.post("/studies/"+job.ID+"/review", "version", ada.version(job), "op", "impression", "text", impression).
		want(http.StatusOK)
	ada.sign(job, ada.version(job)).want(http.StatusSeeOther)
	s.await(odalys, admin.Delivered)

	// The PACS corrects the name, and routes the scan back.
	b := s.browser()
	b.signIn("root")
	s.sendAs("ROUTER", odalys, "Quillfeather^Odalis", odalys.id)
	b.open("/studies?show=trouble")
	b.see("#studies tr", "Other details came")
	b.open("/conflicts")
	b.see(".differs", "Odalis")
	b.inspect("conflicts-offered")
	b.click("#conflicts a", "Decide")
	b.see("#next-step", "correct the identity")
	b.inspect("study-offered")
	b.click("#correct-identity", "")
	b.inspect("study-correcting")
	b.click("#reissue", "")
	b.see("h1", "Odalis")
	b.see("#summary .pill", "Delivered")

	// Then it merges the patient into another, whose copy is held and leaves the first patient's page as it is.
	merged := scan{name: "Marchetti^Livia", id: "MRN90112"}
	s.sendAs("ROUTER", odalys, merged.name, merged.id)
	s.await(merged, admin.Held)
	if page := ada.get("/studies/"+job.Scan+"/review").want(http.StatusOK, impression).text; strings.Contains(page,
		merged.id) {
		t.Error("the first patient's review shows the second")
	}
	b.see("#summary .pill", "Identity conflict")
	b.inspect("study-conflict")
	b.click("#correct-identity", "")
	b.click("#reissue", "")
	b.see("h1", "Marchetti")
	b.see("#summary .pill", "Delivered")
	b.see("#report", impression)
	b.inspect("study-reissued")

	peertest.Eventually(t, "three reports and two rejection notes", func() bool { return len(pacs.Instances(t)) == 17 })
	verified := 0
	for _, instance := range pacs.Instances(t) {
		content := pacs.Get(t, "/instances/"+instance.ID+"/file")
		object := must.Get(dicom.Read(bytes.NewReader(content)))
		if object.String(dicom.PatientID) != merged.id {
			continue
		}
		if bytes.Contains(content, []byte("Quillfeather")) || bytes.Contains(content, []byte(odalys.id)) {
			t.Errorf("a reissued object of class %s still names the first patient", instance.SOPClassUID)
		}
		if object.String(dicom.VerificationFlag) == "VERIFIED" && bytes.Contains(content, []byte("Okafor")) {
			verified++
		}
	}
	pdf := ada.get("/studies/" + s.await(merged, admin.Delivered).ID + "/files/" + plainPDF).want(http.StatusOK)
	if text := fmt.Sprint(pdfPages(t, "reissued.pdf", pdf.text)); verified != 3 || !strings.Contains(text, merged.id) ||
		!strings.Contains(text, impression) || !strings.Contains(text, "Okafor") || strings.Contains(text, "Quillfeather") {
		t.Errorf("%d of the two SRs and the PDF are verified, and the PDF says %s", verified, text)
	}
}

func TestBrowserShowsWhatNeedsAttention(t *testing.T) {
	t.Parallel()
	s := newSite(t, scanner+toOrthanc, peertest.FreeAddress(t), "auto")
	root := s.staff("root", account.Administrator)
	job := s.send(odalys, admin.Delivering)
	b := s.browser()
	b.signIn("root")
	b.open("/studies?show=trouble")
	b.see("#studies tr", "Stuck")
	b.click(".opens", "Quillfeather")
	b.see("#summary .notice", "cannot be delivered to pacs")
	b.see("#next-step", "retry")
	b.inspect("study-stuck")

	b.until(`(getSelection().selectAllChildren(document.querySelector("h1")), true)`)
	b.see("#selecting", "not updated")
	b.inspect("study-selecting")
	b.until(`(getSelection().removeAllRanges(), true)`)
	b.lacks("#selecting", "")

	must.Do(s.Call(t.Context(), del, "/destinations/pacs", nil, nil))
	root.post("/delivery/abandon", "name", "pacs").want(http.StatusSeeOther)
	b.see("#next-step", "given up")

	// The headers of this one promise more slices than come.
	cutShort := scan{"Brandt^Tomas", "MRN20018", 2, wholeScan}
	dir := cutShort.write(t)
	for _, path := range must.Get(filepath.Glob(filepath.Join(dir, "*"))) {
		image := must.Get(dicom.ReadFile(path)).SetInt(dicom.ImagesInAcquisition, 2*wholeScan)
		must.Do(dicom.WriteFile(path, image, dicom.ExplicitVRLittleEndian))
	}
	must.Do(s.store("CBCT1", dir))
	s.await(cutShort, admin.Analysed)
	b.open("/studies?show=trouble")
	b.see("#studies tr", "May be incomplete")
	b.see("#studies tr:has([href$='"+job.Scan+"'])", "Given up")
	b.lacks("#studies .pill.good", "")
	b.inspect("studies-problems")
}
