package findings

import (
	"slices"
	"testing"

	"dentinel/pipeline/evidence"
)

func TestPolicyTurnsWhatIsOffIntoNotAssessed(t *testing.T) {
	policy := Policy{
		Asserts: []evidence.Label{evidence.Implant, evidence.Crown, evidence.SinusPathology},
		Denies:  []evidence.Label{evidence.SinusPathology, evidence.RootFracture},
	}
	got := policy.apply(evidence.Record{
		Findings: []evidence.Finding{{Label: evidence.Caries, Tooth: 16}, {Label: evidence.Implant, Tooth: 36}},
		Negatives: []evidence.Negative{
			{Label: evidence.Crown}, {Label: evidence.SinusPathology}, {Label: evidence.RootFracture},
		},
	})
	if len(got.Findings) != 1 || got.Findings[0].Label != evidence.Implant || got.Findings[0].ID != "f1" {
		t.Errorf("findings %+v", got.Findings)
	}
	if !slices.Equal(got.Negatives, []evidence.Negative{{Label: evidence.SinusPathology}}) {
		t.Errorf("negatives %+v", got.Negatives)
	}
	for label, reason := range map[evidence.Label]string{
		evidence.Caries: evidence.SwitchedOff, evidence.RootFracture: evidence.SwitchedOff,
		evidence.Crown: evidence.NotRuledOut,
	} {
		if !slices.Contains(got.NotAssessed, evidence.Unassessed{Label: label, Reason: reason}) {
			t.Errorf("%s is not left open as %q", label, reason)
		}
	}
}
