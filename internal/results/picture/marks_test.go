package picture

import (
	"fmt"
	"slices"
	"testing"

	"dentinel/pipeline/evidence"
)

func TestEachMarkHasAColour(t *testing.T) {
	for _, label := range evidence.Labels() {
		if m := label.Info().Mark; m.Text != "" && inks[m.Ink] == (ink{}) {
			t.Errorf("%s has the ink %q", label, m.Ink)
		}
	}
}

func TestWidespreadFindingsDoNotHideTheOthers(t *testing.T) {
	at := &evidence.Point{}
	record := evidence.Record{Findings: []evidence.Finding{
		{Label: evidence.OsteolyticLesion, At: at}, {Label: evidence.LesionRelated, Tooth: 36, At: at},
	}}
	for _, position := range evidence.Positions() {
		record.Findings = append(record.Findings, evidence.Finding{Label: evidence.Appliance, Tooth: position},
			evidence.Finding{
				Label: evidence.BoneLoss, Tooth: position,
				Measurements: map[string]float64{evidence.BoneLossMM: float64(position)},
			})
	}
	var got []string
	for _, f := range Pictured(record) {
		got = append(got, fmt.Sprint(f.Label, " ", f.Tooth))
	}
	if !slices.Equal(got, []string{"lesion_related 36", "bone_loss 28", "bone_loss 48"}) {
		t.Errorf("the pictures show %q", got)
	}
}
