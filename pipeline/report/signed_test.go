package report_test

import (
	"slices"
	"strings"
	"testing"

	. "dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

func TestSignedReportNamesWhoWroteWhat(t *testing.T) {
	record := examples()["young"]
	record.Findings = append(record.Findings, Finding{ID: "r1", Label: RootFracture, Tooth: 21, Source: Reporter})
	signature := report.Signature{
		Reporter: "Dr A. Reader", Author: "B. Trainee", Impression: "Remove 38.\r\n\r\nNotice:\nReview  in a year.",
	}
	signed := report.RenderSigned(record, signature)
	text := signed.Text()
	for _, want := range []string{
		"signed report (VERIFIED)\n", "\nTooth 21 has a root fracture.\n",
		"Impression:\nWritten by B. Trainee: Remove 38.\nWritten by B. Trainee: Notice:\nWritten by B. Trainee: " +
			"Review in a year.\nFrom the findings:\n",
		"reviewed and signed by Dr A. Reader.\nAdded or corrected by Dr A. Reader: " +
			"Tooth 21 has a root fracture.\nDentinel is not a certified medical device.",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
	if strings.Contains(text, "PRELIMINARY") || strings.Contains(text, "UNVERIFIED") {
		t.Errorf("is still a draft:\n%s", text)
	}
	if got := report.Parse(text); got.Polarity(RootFracture, 21) != report.Positive || got.Teeth[38].State != Present {
		t.Errorf("reads back as %v", tuples(got))
	}

	signature.Reporter = ""
	if preview := report.RenderSigned(record, signature); preview.Signed ||
		!strings.Contains(preview.Text(), "no clinician has reviewed") {
		t.Errorf("the preview is no draft:\n%s", preview.Text())
	}
}

func TestALabelOpenAtOneToothIsStillToldForTheOthers(t *testing.T) {
	open := Unassessed{Label: Crown, Tooth: 36, Reason: "metal artefact"}
	for want, record := range map[string]Record{
		"Not assessed (none seen, but this model cannot rule them out): prosthetic crowns.": {
			NotAssessed: []Unassessed{open, {Label: Crown, Reason: "none seen, but this model cannot rule them out"}},
		},
		"No evidence of prosthetic crowns where assessed.": {
			NotAssessed: []Unassessed{open}, Negatives: []Negative{{Label: Crown}},
		},
	} {
		text := report.RenderInFull(record).Text()
		if !strings.Contains(text, want) ||
			!strings.Contains(text, "Not assessed (metal artefact): prosthetic crowns in position 36.") {
			t.Errorf("no %q in:\n%s", want, text)
		}
		if report.Check(record, strings.NewReplacer(" where assessed", "", want, "").Replace(text)) == nil {
			t.Errorf("the guard does not miss %q", want)
		}
	}
}

func TestARewriteKeepsEachSentencesFindings(t *testing.T) {
	record := examples()["young"]
	const fluent = "All upper teeth are present. Tooth 16 shows caries, and tooth 26 has a crown."
	rewriting := report.Rewriting{Sections: []report.Attempt{report.Judge(record, report.Maxilla, fluent)}}
	got := rewriting.Report(record).Sections[1].Sentences
	if len(got) != 2 || len(got[0].Teeth) != 16 || !slices.Equal(got[1].Findings, []string{"fe", "ff"}) ||
		!slices.Equal(got[1].Teeth, []FDI{16, 26}) {
		t.Errorf("got %+v", got)
	}

	record.Findings[4].Tooth = 17
	if stale := rewriting.Report(record).Text(); stale != report.Render(record).Text() {
		t.Errorf("the rewrite outlived its record:\n%s", stale)
	}
}

func TestCheckTakesAWholeReportWithOrWithoutHeadings(t *testing.T) {
	record := examples()["treated"]
	var plain, marked string
	for _, section := range report.Render(record).Sections {
		marked += "## " + section.Title + "\n"
		for _, sentence := range section.Sentences {
			plain, marked = plain+sentence.Text+" ", marked+"- "+sentence.Text+"\r\n"
		}
	}
	for _, text := range []string{plain, marked} {
		if err := report.Check(record, text); err != nil {
			t.Errorf("%v in:\n%s", err, text)
		}
		for _, change := range [][2]string{
			{"Tooth 48 is impacted or malerupted (angle 42 degrees).", ""}, {"on simulation", "on real scans"},
			{"not a certified", "a certified"},
			{"Osteolytic lesion on the left.", "Two osteolytic lesions on the left."}, {"see Limitations.", "see a surgeon."},
		} {
			if report.Check(record, strings.Replace(text, change[0], change[1], 1)) == nil {
				t.Errorf("passed with %q for %q", change[1], change[0])
			}
		}
	}
	err := report.Check(record, marked+"Prognosis is gоod.")
	if err == nil || !strings.Contains(err.Error(), `cannot account for "Prognosis", "g\u043eod"`) {
		t.Errorf("got %v", err)
	}
}
