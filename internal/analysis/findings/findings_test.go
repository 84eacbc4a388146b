package findings

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/pipeline/evidence"
)

func TestPolicyTurnsWhatIsOffIntoNotAssessed(t *testing.T) {
	policy := Policy{
		Asserts: []evidence.Label{evidence.Implant, evidence.Crown, evidence.SinusPathology},
		Denies:  []evidence.Label{evidence.SinusPathology, evidence.RootFracture},
	}
	got := policy.apply(evidence.Record{
		Findings:  []evidence.Finding{{Label: evidence.Caries, Tooth: 16}, {Label: evidence.Implant, Tooth: 36}},
		Negatives: []evidence.Negative{{Label: evidence.Crown}, {Label: evidence.SinusPathology}, {Label: evidence.RootFracture}},
	})
	if len(got.Findings) != 1 || got.Findings[0].Label != evidence.Implant || got.Findings[0].ID != "f1" {
		t.Errorf("findings %+v", got.Findings)
	}
	if !slices.Equal(got.Negatives, []evidence.Negative{{Label: evidence.SinusPathology}}) {
		t.Errorf("negatives %+v", got.Negatives)
	}
	for label, reason := range map[evidence.Label]string{evidence.Caries: switchedOff, evidence.RootFracture: switchedOff, evidence.Crown: notRuledOut} {
		if !slices.Contains(got.NotAssessed, evidence.Unassessed{Label: label, Reason: reason}) {
			t.Errorf("%s is not left open as %q", label, reason)
		}
	}
}

func TestOnlyACanalThatWasSeenGivesADistance(t *testing.T) {
	var sections []anatomy.Section
	for y := range 30 {
		sections = append(sections, anatomy.Section{Center: r3.Vec{Y: float64(y)}, Radius: 1.5, Seen: y < 15 || y > 20})
	}
	s := &sheet{Anatomy: &anatomy.Anatomy{Canals: map[evidence.Side][]anatomy.Section{evidence.Left: sections}}}
	if near, ok := s.toCanal(evidence.Left, []r3.Vec{{Y: 10, Z: 9}, {Y: 10, Z: 4}}); !ok || math.Abs(near.distance-2.5) > 1e-9 {
		t.Errorf("distance %v, %v; want 2.5", near.distance, ok)
	}
	for name, p := range map[string]r3.Vec{"over a stretch not seen": {Y: 18, Z: 2}, "beyond the trace": {Y: 40, Z: 2}} {
		if _, ok := s.toCanal(evidence.Left, []r3.Vec{p}); ok {
			t.Errorf("a point %s has a distance", name)
		}
	}
	if _, ok := s.toCanal(evidence.Right, []r3.Vec{{}}); ok {
		t.Error("a canal that was not traced gives a distance")
	}
}
