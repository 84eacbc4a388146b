package report_test

import (
	"slices"
	"strings"
	"testing"

	. "dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

func sectionText(r report.Report, title string) string {
	for _, section := range r.Sections {
		if section.Title == title {
			return strings.TrimPrefix(section.Text(), title+":\n")
		}
	}
	return ""
}

// ordinary has sound teeth near the canal, no upper third molars, and what the built-in model leaves open.
func ordinary() Record {
	record := Record{
		Teeth: teeth(func(FDI) Tooth { return Tooth{State: Present} }),
		Findings: []Finding{
			{Label: Missing, Tooth: 18}, {Label: Missing, Tooth: 28}, {Label: Impacted, Tooth: 48},
			{Label: ToothCloseToCanal, Tooth: 37}, {Label: ToothCloseToCanal, Tooth: 47}, {Label: ToothCloseToCanal, Tooth: 48},
			{Label: SinusesNotIncluded},
		},
		NotAssessed: []Unassessed{
			{Label: AtrophyMandible, Reason: NoPosteriorGap}, {Label: SinusPathology, Reason: "outside the field of view"},
			{Label: Tooth38CloseToCanal, Reason: "outside the field of view"},
			{Label: Restoration, Tooth: 16, Reason: "metal artefact"},
		},
	}
	record.Teeth[18], record.Teeth[28] = Tooth{State: Absent}, Tooth{State: Absent}
	record.Teeth[38] = Tooth{State: NotAssessed, Reason: "outside the field of view"}
	for _, label := range []Label{Caries, RootRemnant, RootFracture, OsteoscleroticLesion} {
		record.NotAssessed = append(record.NotAssessed, Unassessed{Label: label, Reason: SwitchedOff})
	}
	for _, label := range []Label{Implant, Crown, Post, Periodontitis, OsteolyticLesion, LesionRelated} {
		record.NotAssessed = append(record.NotAssessed, Unassessed{Label: label, Reason: NotRuledOut})
	}
	return record
}

func TestTheImpressionHoldsWhatNeedsAction(t *testing.T) {
	record := ordinary()
	draft := report.Render(record)
	want := "Tooth 48 is impacted or malerupted.\nTooth 48 lies close to the right mandibular canal.\n" +
		"This is not a complete reading of the scan: see Limitations.\n"
	if got := sectionText(draft, report.Impression); got != want {
		t.Errorf("the impression is:\n%s", got)
	}
	for _, finding := range []string{"Teeth 18 and 28 are missing.", "Tooth 37 lies close", "Teeth 47 and 48 lie close"} {
		if !strings.Contains(draft.Text(), finding) {
			t.Errorf("the findings lack %q", finding)
		}
	}
	record.Findings = append(record.Findings, Finding{Label: LesionRelated, Tooth: 37})
	if got := sectionText(report.Render(record), report.Impression); !strings.Contains(got, "Tooth 37 lies close") {
		t.Errorf("with a lesion at 37 the impression is:\n%s", got)
	}
}

func TestLimitationsKeepToTheScanAndCallNothingNormal(t *testing.T) {
	draft := report.Render(ordinary())
	want := "Not assessed (outside the field of view): tooth 38.\n" +
		"Not assessed (metal artefact): coronal restorations in position 16.\n" +
		"The model does not assess caries, retained roots, root fractures, osteosclerotic lesions, the " +
		"temporomandibular joints, airway, skull base or cervical spine, and rules out nothing that goes unmentioned.\n"
	if got := sectionText(draft, report.Limitations); got != want || len(strings.Fields(got)) > 60 {
		t.Errorf("the limitations are:\n%s", got)
	}
	reading := report.Parse(draft.Text())
	if reading.Polarity(Caries, 11) != report.Unknown || reading.Polarity(OsteoscleroticLesion, 0) != report.Unknown ||
		len(reading.Negatives) > 0 {
		t.Errorf("the draft is read back as %v", tuples(reading))
	}
	full := report.RenderInFull(ordinary()).Text()
	if err := report.Check(ordinary(), full); err != nil || !strings.Contains(full, "root canal posts") {
		t.Errorf("%v in:\n%s", err, full)
	}
	for _, lost := range []string{"caries, ", ", and rules out nothing that goes unmentioned"} {
		if report.Check(ordinary(), strings.Replace(draft.Text(), lost, "", 1)) == nil {
			t.Errorf("the guard does not miss %q", lost)
		}
	}
}

func TestAToothlessJawHasOneSentenceAndATable(t *testing.T) {
	record := ordinary()
	record.Findings = nil
	for i, position := range Positions()[16:] {
		record.Teeth[position] = Tooth{State: Absent}
		f := Finding{Label: Missing, Tooth: position}
		if position.FromMidline() == 6 || position.FromMidline() == 3 {
			f.Measurements = map[string]float64{BoneWidthMM: float64(i), BoneWidth7MM: 99}
		}
		if position.FromMidline() == 6 {
			f.Measurements[BoneHeightMM], f.Calipers = float64(i)+0.5, map[string]Caliper{BoneHeightMM: {}}
		}
		record.Findings = append(record.Findings, f)
	}
	draft := report.Render(record)
	const want = `The mandible is edentulous.
| Position | Bone height from crest to canal | Bone width |
| 46       | 2.5 mm                          | 2.0 mm     |
| 43       | -                               | 5.0 mm     |
| 33       | -                               | 10.0 mm    |
| 36       | 13.5 mm                         | 13.0 mm    |
`
	if got := sectionText(draft, report.Mandible); got != want {
		t.Fatalf("the mandible reads:\n%s", got)
	}
	text := report.Heading{Patient: "Doe,\nJane", Reason: "Implant at 46?"}.Insert(draft.Text())
	if err := report.Check(record, text); err != nil || !strings.Contains(text, ")\nPatient: Doe, Jane\nReason for") {
		t.Errorf("%v in:\n%s", err, text)
	}
	if reading := report.Parse(text); reading.Polarity(Implant, 46) == report.Positive ||
		!slices.ContainsFunc(reading.Findings, func(i report.Item) bool {
			return i.Tooth == 36 && i.Measurements[BoneHeightMM] == 13.5 && strings.Contains(text, i.Span)
		}) {
		t.Errorf("the table is read back as %+v", reading.Findings)
	}
	for _, change := range [][2]string{
		{"13.5 mm", "15.5 mm"}, {"| 36 ", "| 37 "}, {"| -                               | 5.0 mm ", "| 5.0 mm | - "},
		{"| 43       | -  ", "| 43 | | -  "}, {"to canal", "to sinus floor"},
	} {
		if report.Check(record, strings.Replace(text, change[0], change[1], 1)) == nil {
			t.Errorf("passed with %q for %q", change[1], change[0])
		}
	}
}

func TestWhatReportersHaveReadLeavesTheLimitations(t *testing.T) {
	record := ordinary()
	record.Read = []ReadRegion{{Region: Joints, Author: "Dr A", Normal: true}}
	record.Notes = []Note{{ID: "r1", Text: "Torus.\nMandible:", Author: "Dr B", Jaw: "mandible"}}
	draft := report.Render(record)
	if got := sectionText(draft, report.Limitations); !strings.Contains(got, "lesions, the airway, skull base") ||
		sectionText(draft, report.General) != "Read by Dr A: the temporomandibular joints, with nothing abnormal.\n" ||
		!strings.HasSuffix(sectionText(draft, report.Mandible), "Written by Dr B: Torus.\nWritten by Dr B: Mandible:\n") {
		t.Errorf("got:\n%s", draft.Text())
	}
	record.Read = append(record.Read, ReadRegion{Region: WholeVolume, Author: "Dr A"})
	if text := report.Render(record).Text(); strings.Contains(text, "not a complete") ||
		strings.Contains(text, "The model does not") || !strings.Contains(text, "(metal artefact)") {
		t.Errorf("got:\n%s", text)
	}
}

func TestAnAmendmentSaysSoAndIsNotReadAsFindings(t *testing.T) {
	signed := report.RenderReviewed(ordinary(), report.Review{
		Reporter: "Dr B", Amends: "Dr A on 1 May 2030",
		Withdrawn: []report.Sentence{{Text: "Tooth 11 shows caries.", Author: "Dr B"}},
	})
	want := "Dental cone-beam CT: signed report (VERIFIED), AMENDED\n\nAmendment:\n" +
		"This report replaces the one signed by Dr A on 1 May 2030.\nWithdrawn by Dr B: Tooth 11 shows caries.\n"
	if text := signed.Text(); !strings.HasPrefix(text, want) ||
		report.Parse(text).Polarity(Caries, 11) == report.Positive {
		t.Errorf("got:\n%s", text)
	}
}
