package review

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/node/admin"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

var ann, bob = Person{Account: "ann", Name: "Dr Ann Lee"}, Person{Account: "bob"}

// machine has a gap at 36 with an atrophic ridge, a filled 37, a 48 near the canal, implants at 44 and 45, and 18 out
// of view.
func machine() evidence.Record {
	at := func(x float64) *evidence.Point { return &evidence.Point{x, 0, 0} }
	near, low := map[string]float64{evidence.DistanceMM: 0.8}, map[string]float64{evidence.BoneHeightMM: 7}
	record := evidence.Record{
		Schema: evidence.Schema, Teeth: map[evidence.FDI]evidence.Tooth{},
		Findings: []evidence.Finding{
			{ID: "gap", Label: evidence.Missing, Tooth: 36, At: at(36), Measurements: low},
			{ID: "atrophy", Label: evidence.AtrophyMandible, At: at(36), Measurements: low},
			{ID: "filling", Label: evidence.Restoration, Tooth: 37, At: at(37), Confidence: 0.9},
			{ID: "near", Label: evidence.ToothCloseToCanal, Tooth: 48, At: at(48), Measurements: near},
			{ID: "near48", Label: evidence.Tooth48CloseToCanal, Side: evidence.Right, At: at(48), Measurements: near},
			{ID: "gap44", Label: evidence.Missing, Tooth: 44}, {ID: "implant44", Label: evidence.Implant, Tooth: 44, At: at(0)},
			{ID: "gap45", Label: evidence.Missing, Tooth: 45}, {ID: "implant45", Label: evidence.Implant, Tooth: 45, At: at(1)},
			{ID: "gap47", Label: evidence.Missing, Tooth: 47},
			{ID: "loose", Label: evidence.Crown, Side: evidence.Left},
			{ID: "partial", Label: evidence.MaxillaPartiallyIncluded, Confidence: 0.9},
		},
		Negatives: []evidence.Negative{
			{Label: evidence.Tooth38CloseToCanal, Side: evidence.Left}, {Label: evidence.Impacted},
		},
		NotAssessed: []evidence.Unassessed{
			{Label: evidence.Caries, Reason: "off"}, {Label: evidence.SinusPathology, Reason: "off"},
			{Label: evidence.Crown, Tooth: 37, Reason: "metal"},
		},
	}
	for _, position := range evidence.Positions() {
		record.Teeth[position] = evidence.Tooth{State: evidence.Present, Confidence: 0.9, Center: at(float64(position))}
	}
	for _, position := range []evidence.FDI{36, 44, 45, 47} {
		record.Teeth[position] = evidence.Tooth{State: evidence.Absent}
	}
	record.Teeth[18] = evidence.Tooth{State: evidence.NotAssessed, Reason: "outside the field of view"}
	return evidence.Project(record)
}

// extend makes an edit to steps that nobody has signed.
func extend(machine evidence.Record, steps []step, next step) ([]step, error) {
	h, err := editor{history: history{Steps: steps}, machine: machine}.edit(next)
	return h.Steps, err
}

func corrected(t *testing.T, edits ...Edit) *correction {
	t.Helper()
	var steps []step
	for _, edit := range edits {
		var err error
		if steps, err = extend(machine(), steps, step{Edit: edit, By: ann}); err != nil {
			t.Fatalf("%+v: %v", edit, err)
		}
	}
	return replay(machine(), steps)
}

// claims lists a record a line each, such as "+restoration 37", "-implant" or "?caries".
func claims(r evidence.Record) (lines []string) {
	say := func(sign string, f evidence.Finding) {
		line := sign + string(f.Label)
		if f.Tooth != 0 {
			line += fmt.Sprint(" ", f.Tooth)
		}
		if len(f.Measurements) > 0 {
			line += " measured"
		}
		lines = append(lines, line)
	}
	for position, tooth := range r.Teeth {
		lines = append(lines, fmt.Sprint(position, " ", tooth.State))
	}
	for _, f := range r.Findings {
		say("+", f)
	}
	for _, n := range r.Negatives {
		say("-", evidence.Finding{Label: n.Label, Tooth: n.Tooth})
	}
	for _, u := range r.NotAssessed {
		say("?", evidence.Finding{Label: u.Label, Tooth: u.Tooth})
	}
	slices.Sort(lines)
	return lines
}

func without(all, some []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(all), func(line string) bool {
		return slices.Contains(some, line)
	}), "; ")
}

func TestACaliperGoesWithItsMeasurement(t *testing.T) {
	record := machine()
	for i, f := range record.Findings {
		if f.ID == "gap" || f.ID == "implant45" {
			record.Findings[i].Measurements = map[string]float64{evidence.LengthMM: 9, evidence.DistanceMM: 3}
			record.Findings[i].Calipers = map[string]evidence.Caliper{evidence.LengthMM: {}, evidence.DistanceMM: {}}
			record.Findings[i].Withheld = map[string]string{evidence.BoneWidthMM: "metal artefact"}
		}
	}
	steps := []step{{Edit: Edit{Op: Renumber, Tooth: 45, To: 36}, By: ann}}
	got, _ := replay(record, steps).result()
	for _, f := range got.Findings {
		// The implant keeps its length, but its distance was to the other canal. The gap is another one now.
		want := map[evidence.Label]int{evidence.Implant: 1}[f.Label]
		if (f.Tooth == 36 || f.Tooth == 45) &&
			(len(f.Measurements) != want || len(f.Calipers) != want || len(f.Withheld) != want) {
			t.Errorf("%s at %d has %v, %v and %v", f.Label, f.Tooth, f.Measurements, f.Calipers, f.Withheld)
		}
	}
}

func TestWhatDependsOnAnEditFollowsOrIsDropped(t *testing.T) {
	for name, c := range map[string]struct {
		edits        []Edit
		gained, lost string
	}{
		"a tooth moves into a gap": {[]Edit{{Op: Renumber, Tooth: 37, To: 36}},
			"+missing 37; +restoration 36; 36 present; 37 absent; ?atrophy_mandible; ?crown 36",
			"+atrophy_mandible measured; +missing 36 measured; +restoration 37; 36 absent; 37 present; ?crown 37"},
		"a third molar becomes the second": {[]Edit{{Op: Renumber, Tooth: 48, To: 47}},
			"+any_tooth_close_to_IAC 47 measured; +missing 48; 47 present; 48 absent",
			"+48_close_to_right_IAC measured; +any_tooth_close_to_IAC 48 measured; +missing 47; 47 absent; 48 present"},
		"a tooth becomes the third molar": {[]Edit{{Op: Renumber, Tooth: 37, To: 38, Transposed: true}},
			"+restoration 38; ?38_close_to_left_IAC; ?crown 38", "+restoration 37; -38_close_to_left_IAC; ?crown 37"},
		"a tooth changes sides": {[]Edit{{Op: Renumber, Tooth: 48, To: 38}},
			"?38_close_to_left_IAC; ?48_close_to_right_IAC; ?any_tooth_close_to_IAC 38; ?any_tooth_close_to_IAC 48",
			"+48_close_to_right_IAC measured; +any_tooth_close_to_IAC 48 measured; -38_close_to_left_IAC"},
		"an implant moves to another gap": {
			[]Edit{{Op: Renumber, Tooth: 45, To: 47, Transposed: true}}, "+implant 47", "+implant 45",
		},
		"an absent tooth loses its crown": {
			[]Edit{{Op: Add, Label: evidence.Crown, Tooth: 35}, {Op: SetState, Tooth: 35, State: evidence.Absent}},
			"+missing 35; 35 absent", "35 present",
		},
		"a crown goes with its implant": {
			[]Edit{{Op: Add, Label: evidence.Crown, Tooth: 44}, {Op: Reject, Finding: "implant44"}}, "", "+implant 44",
		},
		"a denial settles what was open": {
			[]Edit{{Op: Deny, Label: evidence.Caries}, {Op: Deny, Label: evidence.Crown, Tooth: 37}},
			"-caries; -crown 37", "?caries; ?crown 37",
		},
		"a finding ends a reporter's denial": {
			[]Edit{{Op: Deny, Label: evidence.Caries}, {Op: Add, Label: evidence.Caries, Tooth: 11}}, "+caries 11", "",
		},
		"a tooth moves out of the unknown": {
			[]Edit{{Op: Renumber, Tooth: 17, To: 18}}, "17 not_assessed; 18 present", "17 present; 18 not_assessed",
		},
		"one finding gets a number": {
			[]Edit{{Op: Renumber, Finding: "loose", To: 37}}, "+crown 37", "+crown; ?crown 37",
		},
		"both labels of a third molar go": {[]Edit{{Op: Reject, Finding: "near48"}},
			"", "+48_close_to_right_IAC measured; +any_tooth_close_to_IAC 48 measured"},
		"a wrong distance goes": {[]Edit{{Op: Reject, Finding: "near"}, {Op: Add, Label: evidence.Tooth48CloseToCanal}},
			"+48_close_to_right_IAC; +any_tooth_close_to_IAC 48",
			"+48_close_to_right_IAC measured; +any_tooth_close_to_IAC 48 measured"},
		"a wrong bone height goes": {[]Edit{{Op: Reject, Finding: "gap"}, {Op: Add, Label: evidence.Missing, Tooth: 36}},
			"+missing 36; ?atrophy_mandible", "+atrophy_mandible measured; +missing 36 measured"},
		"a rejected gap is unknown": {
			[]Edit{{Op: Reject, Finding: "gap45"}}, "45 not_assessed", "+implant 45; +missing 45; 45 absent",
		},
		"an implant was a tooth": {[]Edit{{Op: SetState, Tooth: 44, State: evidence.Present}},
			"44 present", "+implant 44; +missing 44; 44 absent"},
		"a tooth was none": {
			[]Edit{{Op: Add, Label: evidence.Missing, Tooth: 37}}, "+missing 37; 37 absent",
			"+restoration 37; 37 present; ?crown 37",
		},
		"a finding ends its denial": {[]Edit{
			{Op: Add, Label: evidence.Tooth38CloseToCanal}, {Op: Add, Label: evidence.Impacted, Tooth: 38},
		},
			"+38_close_to_left_IAC; +any_tooth_close_to_IAC 38; +impacted_or_disodontiasis 38",
			"-38_close_to_left_IAC; -impacted_or_disodontiasis"},
		"one carious tooth assesses no other": {[]Edit{
			{Op: Add, Label: evidence.Caries, Tooth: 11}, {Op: Add, Label: evidence.SinusPathology},
		},
			"+caries 11; +sinus_pathology_present", "?sinus_pathology_present"},
		"an upper tooth shows the maxilla": {
			[]Edit{{Op: Add, Label: evidence.MaxillaNotIncluded}, {Op: SetState, Tooth: 11, State: evidence.Present}},
			"", "+maxilla_partially_included",
		},
	} {
		record, _ := corrected(t, c.edits...).result()
		before, after := claims(machine()), claims(record)
		if gained, lost := without(after, before), without(before, after); gained != c.gained || lost != c.lost {
			t.Errorf("%s:\ngained %s\nlost   %s", name, gained, lost)
		}
	}
}

func TestEditsThatAreTakenBackLeaveNoTrace(t *testing.T) {
	for _, edits := range [][]Edit{
		{{Op: Renumber, Tooth: 37, To: 36}, {Op: Renumber, Tooth: 36, To: 37}},
		{{Op: Renumber, Tooth: 48, To: 38}, {Op: Undo}},
		{{Op: Reject, Finding: "gap"}, {Op: Reopen, Finding: "gap"}},
		{{Op: SetState, Tooth: 48, State: evidence.Absent}, {Op: SetState, Tooth: 48, State: evidence.Present}},
		{{Op: Add, Label: evidence.Impacted, Tooth: 38}, {Op: Reject, Finding: "r1"}},
		{{Op: Add, Label: evidence.Missing, Tooth: 37}, {Op: Reject, Finding: "r1"}},
		{{Op: Deny, Label: evidence.Caries}, {Op: Reject, Finding: "r1"}},
		{{Op: Reject, Finding: "filling"}, {Op: Add, Label: evidence.Restoration, Tooth: 37}},
	} {
		if record, _ := corrected(t, edits...).result(); !reflect.DeepEqual(record, machine()) {
			t.Errorf("%+v leaves\n%+v", edits, record)
		}
	}
}

func TestBadEditsAreRefusedWithTheCause(t *testing.T) {
	for says, edit := range map[string]Edit{
		"no edit":                          {Op: "sign"},
		"nothing to undo":                  {Op: Undo},
		"no finding":                       {Op: Accept},
		"no label":                         {Op: Add, Label: "decay", Tooth: 11},
		"no permanent tooth":               {Op: Renumber, Tooth: 11, To: 51},
		"its number already":               {Op: Renumber, Tooth: 11, To: 11},
		"needs a tooth":                    {Op: Add, Label: evidence.Caries},
		"not a finding of":                 {Op: Add, Label: evidence.Periodontitis, Tooth: 11},
		"cannot lie on":                    {Op: Add, Label: evidence.Caries, Tooth: 11, Side: evidence.Left},
		"an upper tooth":                   {Op: Add, Label: evidence.ToothCloseToCanal, Tooth: 17},
		"finding already":                  {Op: Add, Label: evidence.Restoration, Tooth: 37},
		"was not assessed":                 {Op: Add, Label: evidence.Caries, Tooth: 18},
		"cannot be filled":                 {Op: Renumber, Finding: "filling", To: 36},
		"natural tooth":                    {Op: Add, Label: evidence.Implant, Tooth: 11},
		"cannot be impacted":               {Op: Add, Label: evidence.Impacted, Tooth: 36},
		"a gap cannot move":                {Op: Renumber, Finding: "gap", To: 35},
		"order 31, 32, 33, 34, 35, 38, 37": {Op: Renumber, Tooth: 38, To: 37},
		"order 41, 42, 43, 44, 47, 46, 48": {Op: Renumber, Finding: "implant45", To: 47},
		"first reject that":                {Op: Deny, Label: evidence.Restoration},
		"set it present":                   {Op: Deny, Label: evidence.Missing, Tooth: 36},
		"not in the scan":                  {Op: Deny, Label: evidence.Caries, Tooth: 18},
		"no region":                        {Op: Read, Region: "ear"},
		"needs some text":                  {Op: Note, Text: " \n"},
		"square JPEG":                      {Op: Note, Text: "A", Image: []byte("GIF89a")},
		"has no length": {
			Op: Measure, Finding: "filling", Measurement: evidence.SizeMM, Line: &evidence.Caliper{},
		},
		"needs a line": {Op: Measure, Finding: "gap", Measurement: evidence.BoneHeightMM},
		"from the finding": {
			Op: Measure, Finding: "gap", Measurement: evidence.BoneHeightMM, Line: &evidence.Caliper{},
		},
		"nothing to redo":     {Op: Redo},
		"no state":            {Op: SetState, Tooth: 11, State: "gone"},
		"at most 4000 charac": {Op: Impression, Text: strings.Repeat("é", MaxText+1)},
	} {
		if _, err := extend(machine(), nil, step{Edit: edit, By: ann}); !errors.Is(err, admin.ErrInvalid) ||
			!strings.Contains(err.Error(), says) {
			t.Errorf("%q: got %v", says, err)
		}
	}
}

func TestAnImpressionCarriesItsAuthor(t *testing.T) {
	var steps []step
	for _, c := range []struct {
		by   Person
		text string
		want Words
	}{
		{ann, "\uFEFFFirst\r\nsec\x00ond ", Words{"First\nsecond", "Dr Ann Lee"}},
		{bob, "First\nsecond", Words{"First\nsecond", "Dr Ann Lee"}},
		{bob, "Third", Words{"Third", "bob"}},
		{bob, " ", Words{}},
	} {
		steps, _ = extend(machine(), steps, step{Edit: Edit{Op: Impression, Text: c.text}, By: c.by})
		if got := replay(machine(), steps).impression; got != c.want {
			t.Errorf("after %q the impression is %q", c.text, got)
		}
	}
}

func TestTheMaskFollowsTheRecord(t *testing.T) {
	labels := &anatomy.Map{
		Grid:   volume.Aligned([3]int{7, 1, 1}, r3.Vec{}, 1),
		Labels: []uint8{anatomy.Implant, anatomy.Implant, 37, 35, 18, 11, anatomy.Mandible},
	}
	corrected(t, Edit{Op: Reject, Finding: "implant45"}, Edit{Op: Renumber, Tooth: 37, To: 36},
		Edit{Op: SetState, Tooth: 35, State: evidence.Absent}, Edit{Op: SetState, Tooth: 18, State: evidence.Present}).
		relabeling().Apply(labels)
	if want := []uint8{anatomy.Implant, anatomy.Background, 36, anatomy.Background, anatomy.Unnumbered, 11,
		anatomy.Mandible}; !slices.Equal(labels.Labels, want) {
		t.Errorf("labels = %v, want %v", labels.Labels, want)
	}
}

func TestAMaxillaThatIsNotIncludedHasNoTeeth(t *testing.T) {
	record, _ := corrected(t, Edit{Op: Add, Label: evidence.MaxillaNotIncluded}).result()
	if lines := claims(record); record.Teeth[11].State != evidence.NotAssessed ||
		slices.Contains(lines, "+maxilla_partially_included") || !slices.Contains(lines, "+maxilla_not_included") {
		t.Errorf("the record says %v", lines)
	}
}

func TestAGapThatTheFirstReleaseRejectedStaysUnknown(t *testing.T) {
	record, _ := replay(machine(), []step{
		{Edit: Edit{Op: Add, Label: evidence.Missing, Tooth: 37}}, {Edit: Edit{Op: Reject, Finding: "r1"}},
	}).result()
	if record.Teeth[37].State != evidence.NotAssessed {
		t.Errorf("tooth 37 is %s", record.Teeth[37].State)
	}
}
