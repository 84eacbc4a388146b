package review

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"
	"pgregory.net/rapid"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/node/admin"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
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

func corrected(t *testing.T, edits ...Edit) *correction {
	t.Helper()
	var steps []step
	for _, edit := range edits {
		var err error
		if steps, err = extend(machine(), steps, step{edit, ann}); err != nil {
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
	steps := []step{{Edit{Op: Renumber, Tooth: 45, To: 36}, ann}}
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
		"a tooth becomes the third molar": {[]Edit{{Op: Renumber, Tooth: 37, To: 38}},
			"+restoration 38; ?38_close_to_left_IAC; ?crown 38", "+restoration 37; -38_close_to_left_IAC; ?crown 37"},
		"a tooth changes sides": {[]Edit{{Op: Renumber, Tooth: 48, To: 38}},
			"?38_close_to_left_IAC; ?48_close_to_right_IAC; ?any_tooth_close_to_IAC 38; ?any_tooth_close_to_IAC 48",
			"+48_close_to_right_IAC measured; +any_tooth_close_to_IAC 48 measured; -38_close_to_left_IAC"},
		"an implant moves to another gap": {[]Edit{{Op: Renumber, Tooth: 45, To: 47}}, "+implant 47", "+implant 45"},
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
		"a rival gives way": {
			[]Edit{{Op: Add, Label: evidence.MaxillaNotIncluded}}, "+maxilla_not_included", "+maxilla_partially_included",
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
		{{Op: Reject, Finding: "filling"}, {Op: Add, Label: evidence.Restoration, Tooth: 37}},
	} {
		if record, _ := corrected(t, edits...).result(); !reflect.DeepEqual(record, machine()) {
			t.Errorf("%+v leaves\n%+v", edits, record)
		}
	}
}

func TestBadEditsAreRefusedWithTheCause(t *testing.T) {
	for says, edit := range map[string]Edit{
		"no edit":             {Op: "sign"},
		"nothing to undo":     {Op: Undo},
		"no finding":          {Op: Accept},
		"no label":            {Op: Add, Label: "decay", Tooth: 11},
		"no permanent tooth":  {Op: Renumber, Tooth: 11, To: 51},
		"its number already":  {Op: Renumber, Tooth: 11, To: 11},
		"needs a tooth":       {Op: Add, Label: evidence.Caries},
		"not a finding of":    {Op: Add, Label: evidence.Periodontitis, Tooth: 11},
		"cannot lie on":       {Op: Add, Label: evidence.Caries, Tooth: 11, Side: evidence.Left},
		"an upper tooth":      {Op: Add, Label: evidence.ToothCloseToCanal, Tooth: 17},
		"finding already":     {Op: Add, Label: evidence.Restoration, Tooth: 37},
		"was not assessed":    {Op: Add, Label: evidence.Caries, Tooth: 18},
		"cannot be filled":    {Op: Renumber, Finding: "filling", To: 36},
		"natural tooth":       {Op: Add, Label: evidence.Implant, Tooth: 11},
		"cannot be impacted":  {Op: Add, Label: evidence.Impacted, Tooth: 36},
		"a gap cannot move":   {Op: Renumber, Finding: "gap", To: 35},
		"no state":            {Op: SetState, Tooth: 11, State: "gone"},
		"at most 4000 charac": {Op: Impression, Text: strings.Repeat("é", MaxImpression+1)},
	} {
		if _, err := extend(machine(), nil, step{edit, ann}); !errors.Is(err, admin.ErrInvalid) ||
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
		steps, _ = extend(machine(), steps, step{Edit{Op: Impression, Text: c.text}, c.by})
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

func TestAnyEditsGiveAConsistentRecord(t *testing.T) {
	teeth := rapid.SampledFrom([]evidence.FDI{0, 17, 18, 34, 36, 37, 38, 45, 47, 48})
	rapid.Check(t, func(t *rapid.T) {
		original := machine()
		var steps []step
		for range rapid.IntRange(1, 25).Draw(t, "edits") {
			ids := []string{""}
			for _, e := range replay(original, steps).entries {
				ids = append(ids, e.ID, "")
			}
			edit := Edit{
				Op: rapid.SampledFrom([]Op{Accept, Reject, Reopen, Add, Add, Renumber, Renumber, SetState, Undo}).
					Draw(t, "op"),
				Finding: rapid.SampledFrom(ids).Draw(t, "finding"), Label: rapid.SampledFrom(evidence.Labels()).Draw(t, "label"),
				Tooth: teeth.Draw(t, "tooth"), To: teeth.Draw(t, "to"),
				State: rapid.SampledFrom([]evidence.State{evidence.Present, evidence.Absent, evidence.NotAssessed}).
					Draw(t, "state"),
			}
			if next, err := extend(original, steps, step{edit, ann}); err == nil {
				steps = next
			}
		}
		record, _ := replay(original, steps).result()
		checkConsistent(t, record)
		report.Render(record)
		if before, _ := json.Marshal(machine()); !reflect.DeepEqual(original, machine()) {
			t.Fatalf("the model's record has changed from %s", before)
		}
	})
}

func checkConsistent(t *rapid.T, record evidence.Record) {
	if again := evidence.Project(record); !reflect.DeepEqual(claims(again), claims(record)) {
		t.Fatalf("the projection would drop %s", without(claims(record), claims(again)))
	}
	lines, ids := claims(record), map[string]bool{}
	for _, f := range record.Findings {
		if ids[f.ID] || slices.ContainsFunc(record.Negatives, func(n evidence.Negative) bool { return covers(n, f) }) {
			t.Fatalf("%+v is denied, or its id is used twice", f)
		}
		ids[f.ID] = true
		if f.Label == evidence.Implant && record.Teeth[f.Tooth].State == evidence.Present {
			t.Fatalf("an implant stands in tooth %d", f.Tooth)
		}
	}
	count := func(prefix string) int {
		return len(slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !strings.HasPrefix(line, prefix) }))
	}
	for position, tooth := range record.Teeth {
		if gaps := count(fmt.Sprint("+missing ", position)); (gaps == 1) != (tooth.State == evidence.Absent) || gaps > 1 {
			t.Fatalf("position %d is %s, and missing %d times", position, tooth.State, gaps)
		}
	}
	for _, label := range thirdMolars {
		if count("+"+string(label)) != min(1, count(fmt.Sprint("+any_tooth_close_to_IAC ", label.Tooth()))) {
			t.Fatalf("the labels of tooth %d disagree: %v", label.Tooth(), lines)
		}
	}
}
