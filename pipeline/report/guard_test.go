package report_test

import (
	"os"
	"strings"
	"testing"

	. "dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

type mm = map[string]float64

// examples are the records that testdata/guard.txt speaks of.
func examples() map[string]Record {
	const unexcluded, unreliable, outside = "none seen, but this model cannot rule them out",
		"not reliable enough with this model", "outside the field of view"
	with := func(r Record, absent []FDI, unseen map[string][]FDI) Record {
		r.Schema, r.Model = Schema, Model{Name: "example", Version: "1.0", Validation: "It was trained on simulation."}
		r.Teeth = teeth(func(FDI) Tooth { return Tooth{State: Present} })
		for _, p := range absent {
			r.Teeth[p] = Tooth{State: Absent}
		}
		for reason, positions := range unseen {
			for _, p := range positions {
				r.Teeth[p] = Tooth{State: NotAssessed, Reason: reason}
			}
		}
		for i, f := range r.Findings {
			if r.Findings[i].ID = "f" + string(rune('a'+i)); f.Measurements != nil {
				f.Measurements[ResolutionMM] = 0.7
			}
		}
		return r
	}
	open := func(reason string, labels ...Label) (all []Unassessed) {
		for _, label := range labels {
			all = append(all, Unassessed{Label: label, Reason: reason})
		}
		return all
	}
	return map[string]Record{
		"treated": with(Record{
			Findings: []Finding{
				{Label: CondylesNotIncluded},
				{Label: Missing, Tooth: 17, Measurements: mm{BoneHeightMM: 5.6, BoneWidthMM: 11.4}},
				{Label: Missing, Tooth: 27, Measurements: mm{BoneHeightMM: 5.5, BoneWidthMM: 12.1}},
				{Label: Implant, Tooth: 14, Measurements: mm{LengthMM: 12.3, DiameterMM: 4}}, {Label: Crown, Tooth: 14},
				{Label: Restoration, Tooth: 25}, {Label: EndodonticTreatment, Tooth: 25},
				{Label: AtrophyMaxilla, Measurements: mm{BoneHeightMM: 5.5}}, {Label: SinusPathology, Side: Right},
				{Label: Impacted, Tooth: 48, Measurements: mm{AngleDeg: 42}},
				{Label: Tooth48CloseToCanal, Measurements: mm{DistanceMM: 0.8}},
				{Label: Restoration, Tooth: 35}, {Label: Restoration, Tooth: 46}, {Label: LeftCanalLingual},
				{Label: RightCanalBuccal},
				{Label: OsteolyticLesion, Side: Left, Measurements: mm{SizeMM: 8.2}},
			},
			Negatives: []Negative{
				{Label: MaxillaNotIncluded}, {Label: MaxillaPartiallyIncluded}, {Label: SinusesNotIncluded},
				{Label: Tooth38CloseToCanal},
				{Label: OsteoscleroticLesion}, {Label: Periodontitis}, {Label: SinusPathology, Side: Left},
			},
			NotAssessed: append(open(unreliable, Caries, RootFracture, LesionCloseToCanal),
				open(unexcluded, ProsthesisRelated, RootRemnant)...),
		}, []FDI{14, 17, 18, 27, 28}, nil),
		"edentulous": with(Record{
			Findings: []Finding{
				{Label: MaxillaPartiallyIncluded}, {Label: SinusesNotIncluded}, {Label: CondylesNotIncluded}, {Label: PoorQuality},
				{Label: Implant, Tooth: 33, Measurements: mm{LengthMM: 8.1, DiameterMM: 4.7, DistanceMM: 1}},
				{Label: Implant, Tooth: 43, Measurements: mm{LengthMM: 8.3, DiameterMM: 4.8}},
				{Label: Missing, Tooth: 36, Measurements: mm{BoneWidthMM: 8.5}},
				{Label: Missing, Tooth: 46, Measurements: mm{BoneWidthMM: 9.3}},
				{Label: AtrophyMandible, Measurements: mm{BoneHeightMM: 4.4}},
				{Label: AtrophySevere, Measurements: mm{BoneHeightMM: 4.4}},
				{Label: Implant, Side: Left}, {Label: Implant, Side: Left},
			},
			NotAssessed: []Unassessed{
				{Label: SinusPathology, Side: Left, Reason: outside}, {Label: SinusPathology, Side: Right, Reason: outside},
				{Label: LeftCanalLingual, Reason: "canal not traced"}, {Label: LeftCanalBuccal, Reason: "canal not traced"},
				{Label: Crown, Tooth: 21, Reason: "metal artefact"}, {Label: Restoration, Tooth: 21, Reason: "metal artefact"},
			},
			Caveats: []Caveat{PossiblyIncomplete, DirectionFromSettings},
		}, Positions()[16:], map[string][]FDI{outside: {17, 18, 28}, "tooth number in doubt": {27}}),
		"young": with(Record{
			Findings: []Finding{
				{Label: Impacted, Tooth: 38, Measurements: mm{AngleDeg: 35}},
				{Label: Impacted, Tooth: 48, Measurements: mm{AngleDeg: 80}},
				{Label: Tooth38CloseToCanal, Measurements: mm{DistanceMM: 0}},
				{Label: Tooth48CloseToCanal, Measurements: mm{DistanceMM: 1.2}},
				{Label: Caries, Tooth: 16}, {Label: Crown, Tooth: 26}, {Label: Periodontitis},
			},
			Negatives: []Negative{
				{Label: SinusesNotIncluded}, {Label: CondylesNotIncluded}, {Label: Implant}, {Label: OsteolyticLesion},
				{Label: OsteoscleroticLesion},
			},
		}, []FDI{36}, nil),
	}
}

// testdata/guard.txt has a line "= RECORD SECTION", and under it texts that must pass (+) or fail (-).
func TestGuardOnWrittenCases(t *testing.T) {
	cases, err := os.ReadFile("testdata/guard.txt")
	if err != nil {
		t.Fatal(err)
	}
	var name, title string
	for line := range strings.Lines(string(cases)) {
		mark, text, _ := strings.Cut(strings.TrimSpace(line), " ")
		if mark == "=" {
			name, title, _ = strings.Cut(text, " ")
			continue
		}
		_, err := report.CheckSection(examples()[name], title, strings.ReplaceAll(text, `\n`, "\n"))
		if mark == "+" && err != nil {
			t.Errorf("refused %q:\n  %v", text, err)
		} else if mark == "-" && err == nil {
			t.Errorf("passed %q", text)
		}
	}
}
