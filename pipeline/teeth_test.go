package pipeline_test

import (
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/research/eval"
	"dentinel/internal/research/phantom"
	"dentinel/internal/volume"
	"dentinel/pipeline"
	"dentinel/pipeline/evidence"
)

func TestTheToothNetworkFindsPostsTemplateTeethAndBraces(t *testing.T) {
	field := phantom.Field([3]int{200, 190, 160}, 0.4)
	for seed, label := range map[uint64]evidence.Label{
		8: evidence.Post, 11: evidence.RootlessTooth, 61: evidence.Appliance,
	} {
		var tally eval.Tally
		p := phantom.New(seed)
		tally.Add(analyze(t, p.Scan(field), pipeline.Options{}), p.Truth(field))
		if c := tally.Labels[label]; !(c.Precision() >= 0.9 && c.Recall() >= 0.8) || tally.Teeth.False > 0 {
			t.Errorf("seed %d: %s has %+v, and the positions %+v", seed, label, c, tally.Teeth)
		}
	}
}

func TestALesionThatIsDrawnAtAnApexIsFoundAtItsTooth(t *testing.T) {
	options := pipeline.Options{Assert: []evidence.Label{evidence.LesionRelated}}
	before, err := try(t, sound(), options)
	if err != nil {
		t.Fatal(err)
	}
	drawn, lumps := eval.DrawLumps(sound(), before, 0.05, 1)
	after, right := analyze(t, drawn, options), 0
	for _, lump := range lumps {
		if lump.FoundIn(after, evidence.LesionRelated) {
			right++
		}
	}
	if alarms := found(before.Record, evidence.LesionRelated); len(alarms) > 0 || 3*right <= 2*len(lumps) {
		t.Errorf("%d of %d lesions were found, and %v where none was drawn", right, len(lumps), alarms)
	}
}

// The search for the jaws goes by enamel, so a slab of it far from the mouth sends the first window astray.
func TestTheJawsAreFoundInALargeField(t *testing.T) {
	for name, decoy := range map[string]bool{"plain": false, "with a dense slab": true} {
		jaws := sound()
		head := &volume.Volume{Grid: volume.Aligned([3]int{150, 400, 300}, jaws.Origin, 0.6)}
		head.Voxels = make([]int16, head.Len())
		for o := range head.Voxels {
			p := r3.Sub(head.At(o), head.Origin)
			head.Voxels[o] = int16(-1000 + o*7919%61)
			if at, ok := jaws.Locate(head.At(o)); ok {
				head.Voxels[o] = jaws.Voxels[at]
			} else if p.Y > 190 && p.Z > 160 && p.Z < 166 && p.X > 20 && p.X < 70 {
				head.Voxels[o] += map[bool]int16{false: 1900, true: 4000}[decoy]
			}
		}
		record := analyze(t, head, pipeline.Options{})
		for _, number := range evidence.Positions() {
			if present := record.Teeth[number].State == evidence.Present; present == number.ThirdMolar() {
				t.Errorf("%s: %d is %+v", name, number, record.Teeth[number])
			}
		}
	}
}
