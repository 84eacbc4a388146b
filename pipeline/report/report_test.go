package report_test

import (
	"go/build"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	. "dentinel/pipeline/evidence"
	"dentinel/pipeline/internal/recordtest"
	"dentinel/pipeline/report"
)

func TestImportsTheRecordAlone(t *testing.T) {
	const record, internal = "dentinel/pipeline/evidence", "dentinel/pipeline/report/internal/"
	// Each package that is allowed has a row too, and neither grammar may import the other.
	allowed := map[string][]string{
		".":              {record, internal + "lex", internal + "parse", internal + "guard"},
		"internal/parse": {record, internal + "lex"},
		"internal/guard": {record, internal + "lex"},
		"internal/lex":   {record},
		"../evidence":    nil,
	}
	pure := []string{
		"cmp", "errors", "fmt", "maps", "math", "regexp", "slices", "strconv", "strings", "sync", "unicode", "unicode/utf8",
	}
	for dir, ours := range allowed {
		pkg, err := build.ImportDir(dir, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range pkg.Imports {
			if !slices.Contains(ours, path) && !slices.Contains(pure, path) {
				t.Errorf("package %s imports %s", pkg.Name, path)
			}
		}
	}
}

func teeth(state func(FDI) Tooth) map[FDI]Tooth {
	all := map[FDI]Tooth{}
	for _, position := range Positions() {
		all[position] = state(position)
	}
	return all
}

func TestTypicalReport(t *testing.T) {
	record := Record{
		Model: Model{Name: "example", Version: "2", Validation: "Trained on simulation."},
		Teeth: teeth(func(FDI) Tooth { return Tooth{State: Present} }),
		Findings: []Finding{
			{Label: Tooth48CloseToCanal, Measurements: map[string]float64{DistanceMM: 0.84, ResolutionMM: 0.5}},
			{Label: ToothCloseToCanal},
			{Label: Impacted, Tooth: 48, Measurements: map[string]float64{AngleDeg: 41.7, ResolutionMM: 0.5}},
			{Label: Missing, Tooth: 36},
			{
				Label: Missing, Tooth: 37, Measurements: map[string]float64{BoneHeightMM: 12, BoneWidthMM: 6.26, ResolutionMM: 0.5},
			},
			{Label: Implant, Tooth: 36, Measurements: map[string]float64{DiameterMM: 4.1, LengthMM: 10, ResolutionMM: 0.5}},
			{Label: Restoration, Tooth: 26}, {Label: Restoration, Tooth: 16},
			{Label: CondylesNotIncluded}, {Label: MaxillaPartiallyIncluded}, {Label: SinusPathology, Side: Left},
		},
		Negatives: []Negative{
			{Label: MaxillaNotIncluded}, {Label: OsteolyticLesion}, {Label: OsteoscleroticLesion}, {Label: Tooth38CloseToCanal},
		},
		NotAssessed: []Unassessed{
			{Label: RootFracture, Reason: SwitchedOff}, {Label: Caries, Reason: SwitchedOff}, {Label: Post, Reason: NotRuledOut},
			{Label: ToothCloseToCanal, Side: Left, Reason: "metal"}, {Label: ToothCloseToCanal, Side: Right, Reason: "metal"},
			{Label: LeftCanalLingual, Side: Left, Reason: "canal not traced"},
			{Label: LeftCanalBuccal, Reason: "canal not traced"},
		},
		Caveats: []Caveat{PossiblyIncomplete},
	}
	record.Teeth[36], record.Teeth[37] = Tooth{State: Absent}, Tooth{State: Absent}
	record.Teeth[18] = Tooth{State: NotAssessed, Reason: "outside the field of view"}
	record.Teeth[28] = Tooth{State: NotAssessed, Reason: "tooth number in doubt"}

	const want = `Dental cone-beam CT: draft report (PRELIMINARY, UNVERIFIED)

Scan:
The scan may be incomplete: some of its slices may not have arrived.
The maxilla is only partly included in the scan.
The mandibular condyles are not included in the scan.
All measurements were made at a resolution of 0.5 mm.

Maxilla:
Teeth 11-17 and 21-27 are present.
Teeth 16 and 26 have coronal restorations.
Maxillary sinus pathology on the left.

Mandible:
Teeth 31-35, 38 and 41-48 are present.
Teeth 36 and 37 are missing.
Edentulous ridge in position 37 (bone height 12.0 mm, bone width 6.3 mm).
Implant in position 36 (length 10.0 mm, diameter 4.1 mm).
Tooth 48 is impacted or malerupted (angle 42 degrees).
Tooth 48 lies close to the right mandibular canal (distance to the canal 0.8 mm).
Tooth 38 does not lie close to the left mandibular canal.

Other findings:
No evidence of osteolytic lesions or osteosclerotic lesions.

Impression:
Tooth 48 is impacted or malerupted.
Tooth 48 lies close to the right mandibular canal.
Maxillary sinus pathology on the left.
Teeth 36 and 37 are missing.
Implant in position 36.
The scan may be incomplete.
This is not a complete reading of the scan: see Limitations.

Limitations:
Not assessed (outside the field of view): tooth 18.
Not assessed (tooth number in doubt): tooth 28.
Not assessed (canal not traced): course of the left canal.
Not assessed (metal): proximity of teeth to the canal on both sides.
The model does not assess caries, root fractures, the temporomandibular joints, airway, skull base or ` +
		`cervical spine, and rules out nothing that goes unmentioned.

Notice:
PRELIMINARY, UNVERIFIED: this is an automatic draft that no clinician has reviewed.
Dentinel is not a certified medical device.
Model: example 2.
Trained on simulation.
`
	if got := report.Render(record).Text(); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestToothlessJawWithImplants(t *testing.T) {
	text := report.Render(Record{
		Teeth: teeth(func(p FDI) Tooth {
			if p.Upper() {
				return Tooth{State: NotAssessed, Reason: "outside the field of view"}
			}
			return Tooth{State: Absent}
		}),
		Findings: []Finding{{Label: Implant, Side: Left}, {Label: Implant, Side: Left}, {Label: Implant}},
	}).Text()
	for _, want := range []string{
		"The mandible is edentulous.", "Two implants on the left, positions undetermined.",
		"\nImplant, position undetermined.", "Not assessed (outside the field of view): all upper teeth.",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
	if strings.Contains(text, "Maxilla:") || strings.Contains(text, "missing") {
		t.Errorf("says too much:\n%s", text)
	}
}

// A parser can only read the prose back if no two claims read alike.
func TestEachClaimHasItsOwnWords(t *testing.T) {
	seen := map[string]string{report.Render(Record{}).Text(): "nothing"}
	for _, label := range Labels() {
		places := []Finding{{}, {Side: Left}, {Side: Right}}
		if label.Side() != "" {
			places = places[:1]
		} else if label.Kind() == ToothKind || label == ToothCloseToCanal {
			places = append(places, Finding{Tooth: 36}, Finding{Tooth: 47})
		}
		for _, at := range places {
			for polarity, record := range map[string]Record{
				"found":   {Findings: []Finding{{Label: label, Tooth: at.Tooth, Side: at.Side}}},
				"denied":  {Negatives: []Negative{{Label: label, Tooth: at.Tooth, Side: at.Side}}},
				"unknown": {NotAssessed: []Unassessed{{Label: label, Tooth: at.Tooth, Side: at.Side, Reason: "why"}}},
			} {
				name := strings.Join([]string{string(label), polarity, string(at.Side), strconv.Itoa(int(at.Tooth))}, " ")
				text := report.Render(record).Text()
				if other, ok := seen[text]; ok {
					t.Errorf("%s reads the same as %s", name, other)
				}
				if strings.Contains(text, "IAC") || strings.Contains(text, "  ") || strings.Contains(text, " .") {
					t.Errorf("%s has no proper words:\n%s", name, text)
				}
				seen[text] = name
			}
		}
	}
}

var toothRange = regexp.MustCompile(`\b([1-4][1-8])(?:-([1-4][1-8]))?\b`)

func mentions(text string, tooth FDI) bool {
	for _, match := range toothRange.FindAllStringSubmatch(strings.Split(text, " (")[0], -1) {
		first, _ := strconv.Atoi(match[1])
		last, _ := strconv.Atoi(match[2])
		if int(tooth) >= first && int(tooth) <= max(first, last) {
			return true
		}
	}
	return strings.HasSuffix(text, "is edentulous.")
}

func TestEveryFindingIsSaidAtItsTooth(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		record := Project(recordtest.Draw(t))
		rendered := report.RenderInFull(record)
		if again := report.RenderInFull(record); !reflect.DeepEqual(again, rendered) {
			t.Fatal("a second rendering differs")
		}
		said := map[string][]string{}
		for _, section := range rendered.Sections {
			for _, sentence := range section.Sentences {
				for _, id := range sentence.Findings {
					said[id] = append(said[id], sentence.Text)
				}
				for position, tooth := range record.Teeth {
					if tooth.State == NotAssessed && sentence.Findings != nil && mentions(sentence.Text, position) {
						t.Fatalf("%q speaks of %d, which was not assessed", sentence.Text, position)
					}
				}
			}
		}
		if len(said) != len(record.Findings) {
			t.Fatalf("%d findings are cited, of %d", len(said), len(record.Findings))
		}
		for _, f := range record.Findings {
			for _, text := range said[f.ID] {
				if f.Position() != 0 && !mentions(text, f.Position()) {
					t.Fatalf("%q does not name the tooth of %+v", text, f)
				}
			}
			value, measured := f.Measurements[DistanceMM]
			if all := strings.Join(said[f.ID], " "); all == "" ||
				measured && !strings.Contains(all, strconv.FormatFloat(value, 'f', 1, 64)+" mm") {
				t.Fatalf("%q does not state %+v", all, f)
			}
		}
	})
}
