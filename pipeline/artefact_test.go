package pipeline_test

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/research/phantom"
	"dentinel/internal/volume"
	"dentinel/pipeline"
	"dentinel/pipeline/evidence"
)

func TestMotionIsReportedAndWithholdsTheFineLabels(t *testing.T) {
	options := pipeline.Options{Assert: []evidence.Label{evidence.PoorQuality}}
	if still := analyze(t, sound(), options); len(found(still, evidence.PoorQuality)) > 0 {
		t.Error("a still patient is said to have moved")
	}
	record := analyze(t, phantom.New(1, phantom.Restless).Scan(bothJaws), options)
	if len(found(record, evidence.PoorQuality)) != 1 {
		t.Error("the motion is not reported")
	}
	for _, number := range []evidence.FDI{16, 36} {
		if open := (evidence.Unassessed{Label: evidence.Restoration, Tooth: number,
			Reason: "motion artefact"}); !slices.Contains(record.NotAssessed, open) {
			t.Errorf("fillings are still assessed at %d", number)
		}
	}
	for _, f := range record.Findings {
		if f.Measurements != nil {
			t.Errorf("%s is measured on a double contour", f.Label)
		}
	}
}

// The grid of the analysis reaches beyond a tilted field, and that must not pass for being in view.
func TestAGapUnderASlantedEdgeIsNotCalledMissing(t *testing.T) {
	const seed = 2 // lacks 26 and 27
	slab := volume.Aligned([3]int{150, 150, 80}, r3.Vec{X: -45, Y: -50, Z: -36}, 0.6)
	scan := phantom.New(seed).Scan(slab)
	if state := phantom.New(seed).Truth(slab).Teeth[26].State; state != evidence.NotAssessed {
		t.Fatalf("the field must cut the ridge at 26, which is %s", state)
	}
	turn := r3.NewRotation(0.25, r3.Vec{Y: 1}).Rotate
	scan.Origin, scan.Steps = turn(scan.Origin), [3]r3.Vec{turn(scan.Steps[0]), turn(scan.Steps[1]), turn(scan.Steps[2])}
	record := analyze(t, scan, pipeline.Options{})
	if record.Teeth[36].State == evidence.NotAssessed || record.Teeth[26].State != evidence.NotAssessed {
		t.Errorf("36 is %s and 26 is %s", record.Teeth[36].State, record.Teeth[26].State)
	}
}

func TestAnIncisorUnderMetalIsNotCalledMissing(t *testing.T) {
	mandible := phantom.Field([3]int{250, 250, 140}, 0.4)
	mandible.Origin.Z -= 30
	const seed = 9131 // 31 has a root filling, and stands beside a bridge
	if tooth := analyze(t, phantom.New(seed).Scan(mandible), pipeline.Options{}).Teeth[31]; tooth.State ==
		evidence.Absent {
		t.Errorf("31 is %+v", tooth)
	}
}
