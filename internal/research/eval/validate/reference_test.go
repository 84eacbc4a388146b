package validate

import (
	"testing"

	"dentinel/pipeline/evidence"
)

func TestAReportIsNotWrongToLeaveOutABracket(t *testing.T) {
	written := read("Crown on 36. Post in 36.")
	record := evidence.Record{Findings: []evidence.Finding{
		{Label: evidence.Crown, Tooth: 36}, {Label: evidence.Post, Tooth: 36}, {Label: evidence.Appliance, Tooth: 11},
	}}
	if kept := (reference{polarity: written.Reading.Polarity}).masked(record).Findings; len(kept) != 2 {
		t.Errorf("the mask keeps %v", kept)
	}
	if got, err := agree(t.Context(), Parser{}, rendered(&record).Written, written); err != nil || got.F1() != 1 {
		t.Errorf("the reports agree by %+v, %v", got, err)
	}
}
