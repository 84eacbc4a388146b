package pipeline_test

import (
	"slices"
	"testing"

	"dentinel/internal/analysis/model"
	"dentinel/internal/research/phantom"
	"dentinel/internal/testkit/modeltest"
	"dentinel/pipeline"
	"dentinel/pipeline/evidence"
)

func TestABranchThatFindsEverything(t *testing.T) {
	bundle := modeltest.Open(t, modeltest.WithToothBranch(t, slices.Repeat([]float32{3}, 11), func(*model.Manifest) {}))
	mandible := phantom.Field([3]int{130, 130, 60}, 0.7)
	mandible.Origin.Z -= 24
	scan := phantom.New(1, phantom.Sound).Scan(mandible)
	caries := func(options pipeline.Options) ([]evidence.Finding, evidence.Record) {
		analysis, err := pipeline.Analyze(t.Context(), scan, bundle, options)
		if err != nil {
			t.Fatal(err)
		}
		if others := found(analysis.Record, evidence.Crown); len(others) > 0 {
			t.Errorf("the branch does not decide crowns, but: %v", others)
		}
		return found(analysis.Record, evidence.Caries), analysis.Record
	}
	on := []evidence.Label{evidence.Caries}

	findings, record := caries(pipeline.Options{Assert: on})
	if len(findings) != 14 {
		t.Errorf("caries in %d of the 14 lower teeth", len(findings))
	}
	for _, f := range findings {
		if f.Source != evidence.Network || f.Confidence != 0.95 || f.ID == "" || f.At == nil ||
			record.Teeth[f.Tooth].State != evidence.Present {
			t.Errorf("got %+v", f)
		}
	}
	for name, options := range map[string]pipeline.Options{"switched off": {}, "in a child": {Assert: on, AgeYears: 9}} {
		if findings, _ := caries(options); len(findings) > 0 {
			t.Errorf("%s: %v", name, findings)
		}
	}
}

// Only one logit is high, so caries is found only if that logit is taken for it.
func TestABranchsLogitsFollowItsLabels(t *testing.T) {
	for name, c := range map[string]struct {
		labels []evidence.Label
		logits []float32
	}{
		"the paper's order": {nil, []float32{-3, -3, -3, -3, -3, -3, -3, 3, -3, -3, -3}},
		"the bundle's list": {[]evidence.Label{evidence.Crown, evidence.Caries, evidence.Missing}, []float32{-3, 3, -3}},
	} {
		bundle := modeltest.Open(t, modeltest.WithToothBranch(t, c.logits, func(m *model.Manifest) {
			if c.labels != nil {
				m.Branches.Labels = map[string][]evidence.Label{"tooth": c.labels}
			}
		}))
		analysis, err := pipeline.Analyze(t.Context(), sound(), bundle,
			pipeline.Options{Assert: []evidence.Label{evidence.Caries}})
		if err != nil {
			t.Fatal(err)
		}
		if caries := found(analysis.Record, evidence.Caries); len(caries) != 28 {
			t.Errorf("%s: the branch finds caries in %d of 28 teeth", name, len(caries))
		}
	}
}
