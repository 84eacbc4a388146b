package evidence_test

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	. "dentinel/pipeline/evidence"
	"dentinel/pipeline/internal/recordtest"
)

func TestPositions(t *testing.T) {
	for i, position := range Positions() {
		side, universal := Right, i+1
		if i%16 >= 8 {
			side = Left
		}
		if i >= 16 {
			universal = 48 - i
		}
		if !position.Valid() || position.Upper() != (i < 16) || position.Side() != side || position.Universal() != universal {
			t.Errorf("%d: upper %t, %s, Universal %d", position, position.Upper(), position.Side(), position.Universal())
		}
	}
	for _, bad := range []FDI{0, -11, 10, 19, 20, 49, 51} {
		if bad.Valid() || bad.Upper() || bad.Side() != "" || bad.Universal() != 0 {
			t.Errorf("%d passes for a position", bad)
		}
	}
}

func TestProjectionRules(t *testing.T) {
	at := func(label Label, tooth FDI) Finding { return Finding{Label: label, Tooth: tooth} }
	sure := func(label Label, confidence float64) Finding { return Finding{Label: label, Confidence: confidence} }
	for name, c := range map[string]struct{ kept, removed []Finding }{
		"missing 38":      {[]Finding{at(Missing, 38), at(Tooth48CloseToCanal, 0)}, []Finding{at(Tooth38CloseToCanal, 0)}},
		"impacted 38":     {[]Finding{at(Missing, 38), at(Impacted, 38), at(Tooth38CloseToCanal, 0)}, nil},
		"filled remnant":  {[]Finding{at(Missing, 36), at(RootRemnant, 36), at(EndodonticTreatment, 36)}, nil},
		"crowned implant": {[]Finding{at(Implant, 46), at(Crown, 46)}, []Finding{at(EndodonticTreatment, 46)}},
		"two implants":    {[]Finding{at(Implant, 0), at(Implant, 0)}, nil},
		"not assessed":    {nil, []Finding{at(Missing, 18)}},
		"course": {
			[]Finding{sure(LeftCanalBuccal, .8), sure(RightCanalLingual, .6)}, []Finding{sure(LeftCanalLingual, .7)},
		},
		"tied course": {nil, []Finding{sure(LeftCanalBuccal, .7), sure(LeftCanalLingual, .7)}},
		"no maxilla": {
			[]Finding{at(MaxillaNotIncluded, 0), at(Crown, 36)}, []Finding{at(Missing, 16), at(AtrophyMaxilla, 0)},
		},
		"some maxilla": {
			[]Finding{sure(MaxillaPartiallyIncluded, .9), at(Crown, 16)}, []Finding{sure(MaxillaNotIncluded, .6)},
		},
		"no sinuses": {[]Finding{at(SinusesNotIncluded, 0)}, []Finding{at(SinusPathology, 0)}},
	} {
		teeth := map[FDI]Tooth{18: {State: NotAssessed}, 46: {State: Absent}}
		got := Project(Record{Teeth: teeth, Findings: slices.Concat(c.kept, c.removed)})
		if !reflect.DeepEqual(got.Findings, append([]Finding{}, c.kept...)) || len(got.Removed) != len(c.removed) {
			t.Errorf("%s: kept %+v, removed %+v", name, got.Findings, got.Removed)
		}
	}
}

func TestProjectionCallsNothingUnseenAbsent(t *testing.T) {
	got := Project(Record{
		Teeth:     map[FDI]Tooth{16: {State: Absent}, 36: {State: Absent}},
		Findings:  []Finding{{Label: MaxillaNotIncluded}, {Label: SinusesNotIncluded}},
		Negatives: []Negative{{Label: SinusPathology}, {Label: OsteolyticLesion}},
	})
	if got.Teeth[16].State != NotAssessed || got.Teeth[36].State != Absent {
		t.Errorf("teeth = %+v", got.Teeth)
	}
	if len(got.Negatives) != 1 || len(got.NotAssessed) != 1 || got.NotAssessed[0].Label != SinusPathology {
		t.Errorf("negatives = %+v, not assessed = %+v", got.Negatives, got.NotAssessed)
	}
}

func TestProjectionOnlyRemovesAndIsIdempotent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		record := recordtest.Draw(t)
		before, _ := json.Marshal(record)
		got := Project(record)
		if after, _ := json.Marshal(record); !slices.Equal(before, after) {
			t.Fatal("the argument changed")
		}
		if again := Project(got); !reflect.DeepEqual(again, got) {
			t.Fatalf("a second projection gave %+v after %+v", again, got)
		}

		unaccounted := map[string]Finding{}
		for _, f := range record.Findings {
			unaccounted[f.ID] = f
		}
		all := slices.Clone(got.Findings)
		for _, removal := range got.Removed {
			if removal.Rule == "" {
				t.Fatalf("%s was removed by no rule", removal.Finding.ID)
			}
			all = append(all, removal.Finding)
		}
		for _, f := range all {
			if !reflect.DeepEqual(f, unaccounted[f.ID]) {
				t.Fatalf("%+v is new, changed or doubled", f)
			}
			delete(unaccounted, f.ID)
		}
		if len(unaccounted) > 0 {
			t.Fatalf("lost without a trace: %+v", unaccounted)
		}
		for _, n := range got.Negatives {
			if !slices.Contains(record.Negatives, n) {
				t.Fatalf("new negative %+v", n)
			}
		}
		for position, tooth := range got.Teeth {
			if tooth != record.Teeth[position] && tooth.State != NotAssessed {
				t.Fatalf("%d became %s", position, tooth.State)
			}
		}
	})
}
