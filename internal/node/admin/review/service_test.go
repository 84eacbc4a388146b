package review_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"dentinel/internal/dicom"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/admin/review"
	"dentinel/internal/results/analyze"
	"dentinel/internal/testkit/analyzetest"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
	"dentinel/internal/testkit/reviewtest"
	"dentinel/pipeline/evidence"
)

func TestMain(m *testing.M) { reviewtest.Main(m) }

var (
	ann = review.Person{Account: "ann", Name: "Dr Ann Lee"}
	bob = review.Person{Account: "bob", Name: "Bob Øst"}
)

func correct(t *testing.T, reviews *review.Service, id string, by review.Person, edits ...review.Edit) review.Draft {
	t.Helper()
	draft := must.Get(reviews.Open(t.Context(), id))
	for _, edit := range edits {
		draft = must.Get(reviews.Correct(t.Context(), id, draft.Version, by, edit))
	}
	return draft
}

// toothBesideAGap returns a tooth of the stand-in's record, and the empty position next to it.
func toothBesideAGap(t *testing.T) (tooth, gap evidence.FDI) {
	t.Helper()
	record := analyzetest.Record()
	for _, position := range evidence.Positions() {
		if record.Teeth[position].State == evidence.Present && record.Teeth[position+1].State == evidence.Absent {
			return position, position + 1
		}
	}
	t.Fatal("the phantom has no gap")
	return 0, 0
}

// wordsOf is all the text of an object, that of its PDF too.
func wordsOf(t *testing.T, d *dicom.Dataset) (text string) {
	for _, tag := range d.Tags() {
		text += d.String(tag) + "\n"
		for _, item := range d.Items(tag) {
			text += wordsOf(t, item)
		}
	}
	if pdf := d.Bytes(dicom.EncapsulatedDocument); pdf != nil {
		path := filepath.Join(t.TempDir(), "report.pdf")
		must.Do(os.WriteFile(path, pdf, 0o600))
		text += peertest.Run(t, peertest.Tool(t, "pdftotext", "poppler-utils"), "-raw", path, "-")
		text += peertest.Run(t, peertest.Tool(t, "pdfinfo", "poppler-utils"), path)
	}
	return text
}

func TestOnlyTheCorrectedAndSignedReportReachesThePACS(t *testing.T) {
	t.Parallel()
	pacs := peertest.StartStoreSCP(t, "")
	n := reviewtest.Start(t, t.TempDir(), fmt.Sprintf("results: {institution: Northside}\ndestinations: [{name: pacs, "+
		"ae_title: PACS, address: %q, release: after_review}]", pacs.Address))
	job, reviews := n.Push(reviewtest.Scan("one", "Müller^Anna", "P1"), admin.Review), n.Reviews()
	machine := must.Get(os.ReadFile(filepath.Join(must.Get(n.Admin().Scans.Folder(t.Context(), job.ID)),
		analyze.EvidenceFile)))

	tooth, gap := toothBesideAGap(t)
	draft := correct(t, reviews, job.Scan, bob, review.Edit{Op: review.Renumber, Tooth: tooth, To: gap},
		review.Edit{Op: review.Add, Label: evidence.Caries, Tooth: gap},
		review.Edit{Op: review.Impression, Text: "Extract <b>soon</b>."})
	if text := draft.Report.Text(); draft.Signed != nil || !strings.Contains(text, "UNVERIFIED") ||
		!strings.Contains(text, fmt.Sprintf("Tooth %d shows caries", gap)) {
		t.Errorf("the draft reads:\n%s", text)
	}
	if files := pacs.Files(); files != nil {
		t.Fatalf("the PACS has %v before the signature", files)
	}
	signed := must.Get(reviews.Sign(t.Context(), job.Scan, draft.Version, ann))
	if now := n.Await(job.StudyUID, admin.Delivered); now.ID != signed.Job || now.Original != job.ID ||
		signed.Signed.By != ann || len(pacs.Files()) != 5 {
		t.Fatalf("after the signature the job is %+v, and the PACS has %v", now, pacs.Files())
	}

	draftWording := regexp.MustCompile(`(?i)\bdraft\b|preliminary|unverified|no clinician`)
	for _, path := range pacs.Files() {
		object := must.Get(dicom.ReadFile(path))
		text, wanted := wordsOf(t, object.Dataset), []string{"Dr Ann Lee", "VERIFIED", "Northside", "stand-in", "Müller^Anna"}
		switch object.String(dicom.Modality) {
		case "SEG":
			wanted = append(wanted, fmt.Sprint("Tooth ", gap))
			if strings.Contains(text, fmt.Sprint("Tooth ", tooth)) {
				t.Errorf("the segmentation still has tooth %d", tooth)
			}
		case "SR", "DOC":
			wanted = append(wanted, "Bob Øst: Extract <b>soon</b>.", fmt.Sprintf("Tooth %d shows caries", gap),
				"not a certified medical device", "truth of one phantom")
		}
		for _, want := range wanted {
			if !strings.Contains(text, want) {
				t.Errorf("%s lacks %q", object.String(dicom.SeriesDescription), want)
			}
		}
		if left := draftWording.FindString(text); left != "" {
			t.Errorf("%s still says %q", object.String(dicom.SeriesDescription), left)
		}
	}
	if kept := must.Get(os.ReadFile(filepath.Join(must.Get(n.Admin().Scans.Folder(t.Context(), job.ID)),
		analyze.EvidenceFile))); !bytes.Equal(kept, machine) {
		t.Error("the machine's original has changed")
	}

	if _, err := reviews.Sign(t.Context(), job.Scan, signed.Version, bob); !errors.Is(err, review.ErrSigned) {
		t.Errorf("signing twice gives %v", err)
	}
	amended := correct(t, reviews, job.Scan, bob, review.Edit{Op: review.Impression, Text: "Keep it."})
	if amended.Signed != nil || amended.Amends.By != ann || amended.Record.Teeth[gap].State != evidence.Present {
		t.Errorf("the amendment begins as %+v", amended)
	}
	must.Get(reviews.Sign(t.Context(), job.Scan, amended.Version, bob))
	if now := n.Await(job.StudyUID, admin.Delivered); now.Revision != 3 || now.SignedBy != "bob" ||
		len(pacs.Files()) != 10 {
		t.Errorf("after the amendment the job is %+v", now)
	}
	if rates := must.Get(reviews.Rates(t.Context())); rates.Reports != 1 {
		t.Errorf("an amended report counts %d times", rates.Reports)
	}
}

func TestTwoPeopleCannotOverwriteEachOther(t *testing.T) {
	t.Parallel()
	n := reviewtest.Start(t, t.TempDir(), "")
	job, reviews := n.Push(reviewtest.Scan("one", "A^B", "P1"), admin.Analysed), n.Reviews()
	first := must.Get(reviews.Open(t.Context(), job.Scan))
	var winners atomic.Int32
	var people sync.WaitGroup
	for i := range 8 {
		people.Go(func() {
			if _, err := reviews.Correct(t.Context(), job.Scan, first.Version, ann,
				review.Edit{Op: review.Impression, Text: fmt.Sprint("Text ", i)}); err == nil {
				winners.Add(1)
			} else if !errors.Is(err, review.ErrStale) {
				t.Error(err)
			}
		})
	}
	if people.Wait(); winners.Load() != 1 {
		t.Errorf("%d edits of one version were taken", winners.Load())
	}
	if _, err := reviews.Sign(t.Context(), job.Scan, first.Version, bob); !errors.Is(err, review.ErrStale) {
		t.Errorf("signing what one has not seen gives %v", err)
	}

	before := must.Get(reviews.Open(t.Context(), job.Scan))
	n.Stop()
	n = reviewtest.Start(t, n.Dir, "")
	reviews = n.Reviews()
	if after := must.Get(reviews.Open(t.Context(), job.Scan)); after.Version != before.Version ||
		after.Impression != before.Impression || after.Impression.Text == "" {
		t.Errorf("after a restart the impression is %q, at version %d", after.Impression, after.Version)
	}

	// A new analysis numbers its findings anew, so no edit of the old one may land on it.
	must.Do(n.Admin().Scans.Reanalyze(t.Context(), reviewtest.Admin, job.Scan))
	n.Await(job.StudyUID, admin.Analysed)
	for id, version := range map[string]int{job.Scan: first.Version, job.ID: before.Version} {
		if _, err := reviews.Correct(t.Context(), id, version, ann,
			review.Edit{Op: review.Reject, Finding: "f1"}); !errors.Is(err, review.ErrStale) {
			t.Errorf("an edit of the earlier analysis gives %v", err)
		}
	}
}

func TestSignedReportsAreCountedAndExported(t *testing.T) {
	t.Parallel()
	n := reviewtest.Start(t, t.TempDir(), "")
	reviews, findings := n.Reviews(), analyzetest.Record().Findings
	_, gap := toothBesideAGap(t)
	if err := reviews.ExportSigned(t.Context(), reviewtest.Admin, new(bytes.Buffer)); !errors.Is(err, admin.ErrNotFound) {
		t.Errorf("an export of nothing gives %v", err)
	}
	var jobs []admin.Job
	for _, seed := range []string{"signed", "retracted", "unsigned"} {
		job := n.Push(reviewtest.Scan(seed, "A^B", "P1"), admin.Analysed)
		draft := correct(t, reviews, job.Scan, ann, review.Edit{Op: review.SetState, Tooth: gap, State: evidence.Present},
			review.Edit{Op: review.Add, Label: evidence.SinusPathology})
		if jobs = append(jobs, job); seed != "unsigned" {
			must.Get(reviews.Sign(t.Context(), job.Scan, draft.Version, ann))
		}
	}
	must.Get(n.Admin().Scans.Retract(t.Context(), reviewtest.Admin, jobs[1].Scan, "a mistake", false))

	rates := must.Get(reviews.Rates(t.Context()))
	want := review.Rate{Key: "stand-in 1", Accepted: len(findings) - 1, Rejected: 1, Added: 1}
	if rates.Reports != 1 || !slices.Equal(rates.ByModel, []review.Rate{want}) ||
		!strings.HasPrefix(rates.ByScanner[0].Key, "CBCT") ||
		!slices.Contains(rates.ByLabel, review.Rate{Key: string(evidence.SinusPathology), Added: 1}) {
		t.Errorf("rates = %+v", rates)
	}

	var export bytes.Buffer
	must.Do(reviews.ExportSigned(t.Context(), reviewtest.Admin, &export))
	archive, out := must.Get(zip.NewReader(bytes.NewReader(export.Bytes()), int64(export.Len()))), t.TempDir()
	must.Do(os.CopyFS(out, archive))
	if cases := must.Get(fs.Glob(archive, "*/signed.json")); !slices.Equal(cases,
		[]string{jobs[0].Scan + "/signed.json"}) {
		t.Fatalf("the export holds %v", cases)
	}
	var record evidence.Record
	must.Do(analyze.ReadJSON(filepath.Join(out, jobs[0].Scan), "signed.json", &record))
	if !slices.Contains(record.Negatives, evidence.Negative{Label: evidence.Missing, Tooth: gap}) ||
		len(record.Findings) != len(findings) {
		t.Errorf("the exported record is %+v", record)
	}
	if scan := must.Get(analyze.LoadSingle(t.Context(), filepath.Join(out, jobs[0].Scan),
		analyze.Request{})); scan.Size != [3]int{20, 20, 20} {
		t.Errorf("the exported scan has %v voxels", scan.Size)
	}
}
