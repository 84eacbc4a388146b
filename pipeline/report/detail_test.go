package report_test

import (
	"slices"
	"strings"
	"testing"

	. "dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

func detailedRecord() Record {
	apex := &Point{1, 2, 3}
	r := Record{Schema: Schema, Teeth: teeth(func(FDI) Tooth { return Tooth{State: Present} }), Findings: []Finding{
		{ID: "lesion", Label: LesionRelated, Tooth: 25, At: apex, Measurements: mm{SizeMM: 5}},
		{ID: "lytic", Label: OsteolyticLesion, Side: Left, At: apex, Measurements: mm{SizeMM: 5}},
		{Label: OsteoscleroticLesion, Side: Right, Measurements: mm{SizeMM: 7}},
		{Label: EndodonticTreatment, Tooth: 25, Measurements: mm{ApexGapMM: 2.4}},
		{Label: Post, Tooth: 25},
		{Label: SinusPathology, Side: Left, Measurements: mm{ThicknessMM: 6}},
		{Label: ExtraTooth, Side: Right},
		{Label: Missing, Tooth: 46},
		{Label: RootlessTooth, Tooth: 46},
		{Label: Impacted, Tooth: 38, Measurements: mm{AngleDeg: 84}, Details: map[string]string{
			Direction: Horizontal, CanalSide: CanalLingual, CanalWall: WallAbsent,
		}},
		{Label: Impacted, Tooth: 48, Details: map[string]string{Direction: Vertical}},
	}}
	r.Teeth[46] = Tooth{State: Absent}
	for i, position := range Positions()[2:14] {
		r.Findings = append(r.Findings, Finding{Label: Appliance, Tooth: position})
		if i < 3 {
			r.Findings = append(r.Findings, Finding{
				Label: BoneLoss, Tooth: FDI(31 + i), Measurements: mm{BoneLossMM: 4.5 + float64(i), ResolutionMM: 0.3},
			})
		}
	}
	for i := range r.Findings {
		r.Findings[i].Source = Measured
	}
	return r
}

func TestTheReportWordsEachToothsParticulars(t *testing.T) {
	r := detailedRecord()
	draft := report.Render(r)
	findings, impression, _ := strings.Cut(draft.Text(), "Impression:")
	for _, want := range []string{
		"Tooth 25 is endodontically treated (distance from filling to apex 2.4 mm).",
		"Periapical radiolucency in position 25, to be checked (size 5.0 mm).",
		"Tooth 25 has a root canal post.",
		"Teeth 11-16 and 21-26 carry a fixed orthodontic appliance.",
		"Maxillary sinus pathology on the left (thickness of lining or fluid 6.0 mm).",
		"Tooth 38 is impacted or malerupted (horizontal, canal lingual to the roots, " +
			"no bone between tooth and canal, angle 84 degrees).",
		"Rootless denture or template tooth in position 46.",
		"Teeth 31-33 show marginal bone loss (measured at a resolution of 0.3 mm).\n" +
			"The distance from neck to crest is 4.5 mm at 31, 5.5 mm at 32 and 6.5 mm at 33.",
		"Dense bone island on the right, to be checked (size 7.0 mm).",
		"Retained primary or supernumerary tooth on the right.",
	} {
		if !strings.Contains(findings, want) {
			t.Errorf("the findings lack %q:\n%s", want, findings)
		}
	}
	if !strings.Contains(impression, "Tooth 38 is impacted or malerupted (horizontal).") {
		t.Errorf("the impression lacks the direction:\n%s", impression)
	}
	if strings.Contains(draft.Text(), "steolytic") || !slices.ContainsFunc(draft.Sections[0].Sentences,
		func(s report.Sentence) bool { return slices.Equal(s.Findings, []string{"lesion", "lytic"}) }) {
		t.Errorf("one sentence does not state both labels of the lesion: %+v", draft)
	}
	// A sentence that the guard's grammar did not cover would be unparsed or misread here.
	if got, want := claimsOf(report.Parse(draft.Text()).Record()), claimsOf(r); !slices.Equal(got,
		slices.DeleteFunc(want, func(c string) bool { return strings.Contains(c, string(OsteolyticLesion)) })) {
		t.Errorf("the draft is read back as %q", got)
	}
}

func TestOnlyTheModelsLesionsInADraftAreToBeChecked(t *testing.T) {
	r := detailedRecord()
	r.Findings[0].Source = Reporter // It was renumbered, which does not say what it is.
	signed := report.RenderSigned(r, report.Signature{Reporter: "A. Reporter"})
	if text := signed.Text() + signed.Describe(r.Findings[0]); strings.Contains(text, "checked") ||
		!strings.Contains(text, "Periapical radiolucency in position 25 (size") {
		t.Errorf("the signed report is:\n%s", text)
	}
	added := Finding{Label: LesionRelated, Tooth: 36, Source: Reporter}
	if got := report.Describe(added); got != "Tooth-associated lesion in position 36." {
		t.Errorf("a reporter's lesion is %q", got)
	}
}

func TestTheGuardHoldsARewriteToItsDetails(t *testing.T) {
	r := detailedRecord()
	text := report.Render(r).Text()
	const molar = "is impacted or malerupted (horizontal, canal lingual to the roots, " +
		"no bone between tooth and canal, angle 84 degrees)"
	for _, c := range []struct {
		from, to string
		passes   bool
	}{
		{molar, "is horizontally impacted at 84 degrees, with the canal running lingual to its roots and " +
			"no bone separating it from the canal", true},
		{"Tooth 48 is impacted or malerupted (vertical)", "There is a vertical impaction of tooth 48", true},
		{"Periapical radiolucency in position 25, to be checked (size 5.0 mm)",
			"A 5 mm periapical radiolucency at 25 should be checked", true},
		{"(distance from filling to apex 2.4 mm)", "(2.4 mm short of the apex)", true},
		{"4.5 mm at 31, 5.5 mm at 32 and 6.5 mm at 33", "6.5 mm at 33, 5.5 mm at 32 and 4.5 mm at 31", true},
		{"4.5 mm at 31, 5.5 mm at 32", "4.5 mm at 32, 5.5 mm at 31", false},
		{"no bone between", "bone between", false},
		{", no bone between", ", without no bone between", false},
		{" (vertical)", " or vertical", false},
		{" (vertical)", ", not vertical", false},
		{" (vertical)", ", and tooth 38 is vertical", false},
		{", to be checked", "", false},
		{"Periapical radiolucency in position 25, to be checked", "Tooth-associated lesion in position 25", false},
		{"has a root canal post", "has a root canal post, to be checked", false},
	} {
		if err := report.Check(r, strings.Replace(text, c.from, c.to, 1)); (err == nil) != c.passes ||
			!strings.Contains(text, c.from) {
			t.Errorf("%q for %q gives %v", c.to, c.from, err)
		}
	}
}

func TestTheFirstReleasesWordsForLesionsStillPass(t *testing.T) {
	r := detailedRecord()
	r.Findings = r.Findings[:3]
	const stored = "Tooth-associated lesion in position 25 (size 5.0 mm)."
	const other = "Osteolytic lesion on the left (size 5.0 mm).\nOsteosclerotic lesion on the right (size 7.0 mm)."
	check := func() error {
		if _, err := report.CheckSection(r, report.General, other); err != nil {
			return err
		}
		_, err := report.CheckSection(r, report.Maxilla, "All 16 upper teeth are present.\n"+stored)
		return err
	}
	if err := check(); err != nil {
		t.Error(err)
	}
	if r.Negatives = []Negative{{Label: Post, Tooth: 36}}; check() == nil {
		t.Error("a later record's lesion need not be checked")
	}
}
