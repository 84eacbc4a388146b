package review

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"dentinel/pipeline/evidence"
)

// bridged adds a crowned tooth with a lesion at 35, a pontic at 47, and an upper crown. Each thing has its first number
// as the x of its place.
func bridged() evidence.Record {
	record := machine()
	record.Findings = append(record.Findings, []evidence.Finding{
		{ID: "crown35", Label: evidence.Crown, Tooth: 35}, {ID: "lesion35", Label: evidence.LesionRelated, Tooth: 35},
		{ID: "pontic", Label: evidence.ProsthesisRelated, Tooth: 47}, {ID: "crown17", Label: evidence.Crown, Tooth: 17},
		{ID: "crown44", Label: evidence.Crown, Tooth: 44},
	}...)
	for i, f := range record.Findings {
		if f.Label == evidence.Implant || f.Label == evidence.ProsthesisRelated {
			record.Findings[i].At = &evidence.Point{float64(f.Tooth)}
		}
	}
	return record
}

func drawEdit(t *rapid.T, c *correction) Edit {
	teeth := rapid.SampledFrom([]evidence.FDI{0, 17, 18, 35, 36, 37, 38, 44, 45, 46, 47, 48})
	ids := []string{""}
	for _, e := range c.entries {
		ids = append(ids, e.ID)
	}
	for _, r := range c.remarks {
		ids = append(ids, r.ID)
	}
	labels := append(evidence.Labels(), evidence.Missing, evidence.Crown, evidence.MaxillaNotIncluded)
	edit := Edit{
		Op: rapid.SampledFrom([]Op{
			Accept, Reject, Reject, Reopen, Add, Add, Renumber, Renumber, SetState, SetState, Deny, Read, Measure, Undo, Redo,
		}).Draw(t, "op"),
		Label: rapid.SampledFrom(labels).Draw(t, "label"), Tooth: teeth.Draw(t, "tooth"), To: teeth.Draw(t, "to"),
		State:  rapid.SampledFrom([]evidence.State{evidence.Present, evidence.Absent, evidence.NotAssessed}).Draw(t, "state"),
		Region: rapid.SampledFrom(evidence.Regions()).Draw(t, "region"),
	}
	if edit.Op != Renumber || rapid.Bool().Draw(t, "one finding") {
		edit.Finding = rapid.SampledFrom(ids).Draw(t, "finding")
	}
	if (edit.Op == Add || edit.Op == Deny) && !IsOfTooth(edit.Label) {
		edit.Tooth = 0
	}
	if edit.Op == Measure {
		edit.Measurement = rapid.SampledFrom([]string{evidence.BoneHeightMM, evidence.DistanceMM}).Draw(t, "length")
		edit.Line = &evidence.Caliper{{42}, {42, 0, rapid.SampledFrom([]float64{1, 4, 12}).Draw(t, "mm")}}
	}
	return edit
}

func TestAnyEditsGiveAConsistentRecord(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e := editor{machine: bridged()}
		for range rapid.IntRange(1, 40).Draw(t, "edits") {
			before, _ := replay(e.machine, e.Steps).result()
			next := step{Edit: drawEdit(t, replay(e.machine, e.Steps)), By: rapid.SampledFrom([]Person{ann, bob}).Draw(t, "by")}
			h, err := e.edit(next)
			if err != nil {
				continue
			}
			e.history = h
			record, _ := replay(e.machine, e.Steps).result()
			checkConsistent(t, record)
			if next.Op == Undo {
				continue
			}
			h, err = e.edit(step{Edit: Edit{Op: Undo}, By: next.By})
			if undone, _ := replay(e.machine, h.Steps).result(); err != nil || !reflect.DeepEqual(undone, before) {
				t.Fatalf("undoing %+v gives %v, and %s", next.Edit, err, without(claims(undone), claims(before)))
			}
		}
		c := creditOf(e.machine, e.Steps)
		record, _ := c.record()
		c.report(record, ann, history{})
		for _, change := range c.since(nil) {
			if change.Author == "" {
				t.Fatalf("nobody made the change %+v", change)
			}
		}
		if !reflect.DeepEqual(e.machine, bridged()) {
			t.Fatal("the model's record has changed")
		}
	})
}

func checkConsistent(t *rapid.T, record evidence.Record) {
	if again := evidence.Project(record); !reflect.DeepEqual(claims(again), claims(record)) {
		t.Fatalf("the projection would drop %s", without(claims(record), claims(again)))
	}
	lines, ids := claims(record), map[string]bool{}
	count := func(prefix ...any) int {
		return len(slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
			return !strings.HasPrefix(line, fmt.Sprint(prefix...))
		}))
	}
	for _, f := range record.Findings {
		if ids[f.ID] || slices.ContainsFunc(record.Negatives, func(n evidence.Negative) bool { return covers(n, f) }) {
			t.Fatalf("%+v is denied, or its id is used twice", f)
		}
		ids[f.ID] = true
		state, onImplant := record.Teeth[f.Tooth].State, count("+implant ", f.Tooth) > 0
		switch {
		case f.Label == evidence.Implant && state == evidence.Present,
			(f.Label == evidence.Crown || f.Label == evidence.LesionRelated) && state == evidence.Absent && !onImplant,
			nearCanal(f.Label) && f.Measurements[evidence.DistanceMM] > 2,
			f.Label == evidence.AtrophyMandible && f.Measurements[evidence.BoneHeightMM] >= 10:
			t.Fatalf("%+v stands where the position is %s", f, state)
		}
	}
	for position, tooth := range record.Teeth {
		if gaps := count("+missing ", position); (gaps == 1) != (tooth.State == evidence.Absent) || gaps > 1 {
			t.Fatalf("position %d is %s, and missing %d times", position, tooth.State, gaps)
		}
		if position.Upper() && tooth.State != evidence.NotAssessed && count("+maxilla_not_included") > 0 {
			t.Fatalf("tooth %d is %s in a maxilla that is not included", position, tooth.State)
		}
	}
	for _, label := range thirdMolars {
		if count("+", label) != min(1, count("+any_tooth_close_to_IAC ", label.Tooth())) {
			t.Fatalf("the labels of tooth %d disagree: %v", label.Tooth(), lines)
		}
	}
	checkOrder(t, record, count)
}

// checkOrder goes by the places in the record alone.
func checkOrder(t *rapid.T, record evidence.Record, count func(...any) int) {
	var last evidence.FDI
	for _, position := range slices.Sorted(slices.Values(evidence.Positions())) {
		place := record.Teeth[position].Center
		for _, f := range record.Findings {
			if isWork := f.Label == evidence.Implant || f.Label == evidence.ProsthesisRelated; isWork && f.Tooth == position &&
				f.At != nil && f.ID[0] != 'r' && record.Teeth[position].State == evidence.Absent {
				place = f.At
			}
		}
		if place == nil || evidence.FDI(place[0]).Quadrant() != position.Quadrant() ||
			count("+impacted_or_disodontiasis ", position) > 0 {
			continue
		}
		if evidence.FDI(place[0]) < last {
			t.Fatalf("%d stands in front of what was first numbered %d", position, last)
		}
		last = evidence.FDI(place[0])
	}
}
