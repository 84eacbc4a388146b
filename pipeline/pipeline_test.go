package pipeline_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/research/eval"
	"dentinel/internal/research/phantom"
	"dentinel/internal/testkit/modeltest"
	"dentinel/internal/testkit/must"
	"dentinel/internal/volume"
	"dentinel/pipeline"
	"dentinel/pipeline/evidence"
)

var (
	bothJaws = phantom.Field([3]int{150, 150, 130}, 0.6)
	sound    = sync.OnceValue(func() *volume.Volume { return phantom.New(1, phantom.Sound).Scan(bothJaws) })
)

func try(t *testing.T, scan *volume.Volume, options pipeline.Options) (*pipeline.Analysis, error) {
	t.Helper()
	return pipeline.Analyze(t.Context(), scan, modeltest.Open(t, ""), options)
}

func analyze(t *testing.T, scan *volume.Volume, options pipeline.Options) evidence.Record {
	t.Helper()
	analysis, err := try(t, scan, options)
	if err != nil {
		t.Fatal(err)
	}
	return analysis.Record
}

func found(r evidence.Record, label evidence.Label) []evidence.Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f evidence.Finding) bool { return f.Label != label })
}

func TestASoundMouth(t *testing.T) {
	record := analyze(t, sound(), pipeline.Options{})

	t.Run("is numbered right", func(t *testing.T) {
		var tally eval.Tally
		tally.Add(record, phantom.New(1, phantom.Sound).Truth(bothJaws))
		if tally.Teeth != (eval.Counts{Right: 32}) {
			t.Fatalf("%+v: %v", tally.Teeth, record.Teeth)
		}
		if left, right := record.Teeth[36].Center, record.Teeth[46].Center; left[0] <= right[0] {
			t.Errorf("36 at %v is not at a larger x than 46 at %v", left, right)
		}
		for label, counts := range tally.Labels {
			if counts.False > 0 {
				t.Errorf("false %s", label)
			}
		}
	})
	t.Run("leaves no label unaccounted for", func(t *testing.T) {
		for _, label := range evidence.Labels() {
			denied := slices.ContainsFunc(record.Negatives, func(n evidence.Negative) bool { return n.Label == label })
			open := slices.ContainsFunc(record.NotAssessed, func(u evidence.Unassessed) bool { return u.Label == label })
			moot := record.Teeth[label.Tooth()].State == evidence.Absent
			if len(found(record, label)) == 0 && !denied && !open && !moot {
				t.Errorf("nothing is said of %s", label)
			}
		}
	})
	t.Run("gives the same record again", func(t *testing.T) {
		if !reflect.DeepEqual(record, analyze(t, sound(), pipeline.Options{})) {
			t.Error("two analyses differ")
		}
	})
}

func TestAMirroredScanGivesMirroredNumbers(t *testing.T) {
	const lopsided = 2 // lacks 26 and 27, but has 16 and 17
	scan := phantom.New(lopsided).Scan(bothJaws)
	before, after := analyze(t, scan, pipeline.Options{}),
		analyze(t, must.Get(eval.Mirror().Apply(t.Context(), scan)), pipeline.Options{})
	if before.Teeth[16].State != evidence.Present || before.Teeth[26].State != evidence.Absent {
		t.Fatalf("teeth: %v", before.Teeth)
	}
	if changed := eval.Mirror().Changed(before, after); changed != nil {
		t.Errorf("%v did not keep their mirrored answer", changed)
	}
}

func TestNothingIsSaidOfWhatIsOutOfView(t *testing.T) {
	lowerLeft := volume.Aligned([3]int{90, 110, 80}, r3.Vec{X: 6, Y: -42, Z: -46}, 0.5)
	record := analyze(t, phantom.New(1, phantom.Sound).Scan(lowerLeft), pipeline.Options{})
	for number, tooth := range record.Teeth {
		if (number.Upper() || number > 41) && tooth.State != evidence.NotAssessed {
			t.Errorf("%d is %s", number, tooth.State)
		}
	}
	if record.Teeth[36].State != evidence.Present {
		t.Errorf("36 is %+v", record.Teeth[36])
	}
	for _, label := range []evidence.Label{
		evidence.MaxillaNotIncluded, evidence.SinusesNotIncluded, evidence.CondylesNotIncluded,
	} {
		if len(found(record, label)) != 1 {
			t.Errorf("%s is not stated", label)
		}
	}
}

func TestTwoRootsUnderACutCrownAreOneTooth(t *testing.T) {
	const seed = 5006 // 47 is gone, and the field ends in the crown of 46
	mandible := phantom.Field([3]int{250, 250, 140}, 0.4)
	mandible.Origin.Z -= 30
	record := analyze(t, phantom.New(seed).Scan(mandible), pipeline.Options{})
	if record.Teeth[46].State != evidence.Present || record.Teeth[47].State == evidence.Present {
		t.Errorf("46 is %s and 47 is %s", record.Teeth[46].State, record.Teeth[47].State)
	}
}

func TestTheTuberosityIsNoThirdMolar(t *testing.T) {
	halfMaxilla := phantom.Field([3]int{250, 250, 160}, 0.4)
	halfMaxilla.Origin.Z -= 14
	if record := analyze(t, phantom.New(6019).Scan(halfMaxilla),
		pipeline.Options{}); record.Teeth[18].State == evidence.Present {
		t.Errorf("18 is %+v", record.Teeth[18])
	}
}

func TestDoubtfulTeethGetNoNumber(t *testing.T) {
	for name, c := range map[string]struct {
		trait    phantom.Trait
		age      int
		doubtful []evidence.FDI
	}{
		"a child":         {phantom.Sound, 11, evidence.Positions()},
		"mixed dentition": {phantom.MixedDentition, 0, []evidence.FDI{13, 14, 15, 23, 24, 25, 33, 34, 35, 43, 44, 45}},
		"an extra tooth":  {phantom.ExtraTooth, 0, []evidence.FDI{34, 35}},
	} {
		analysis, err := try(t, phantom.New(1, c.trait).Scan(bothJaws), pipeline.Options{AgeYears: c.age})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for _, number := range c.doubtful {
			if tooth := analysis.Record.Teeth[number]; tooth.State != evidence.NotAssessed ||
				slices.Contains(analysis.Anatomy.Labels, uint8(number)) {
				t.Errorf("%s: %d is %s, or is in the label map", name, number, tooth.State)
			}
		}
		if !slices.Contains(analysis.Anatomy.Labels, anatomy.Unnumbered) {
			t.Errorf("%s: no tooth is segmented as unnumbered", name)
		}
	}
}

func TestBoneAloneIsRefused(t *testing.T) {
	neck := volume.Aligned([3]int{120, 90, 100}, r3.Vec{X: -42, Y: 42, Z: -95}, 0.7)
	if _, err := try(t, phantom.New(1).Scan(neck), pipeline.Options{}); !errors.Is(err, pipeline.ErrNoJaws) {
		t.Errorf("a scan of the neck gave %v", err)
	}
}

func TestNoiseAndSliversAreRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, size := range [][3]int{{70, 70, 60}, {1, 1, 1}, {90, 2, 17}, {3, 80, 80}} {
		noise := &volume.Volume{Grid: volume.Aligned(size, r3.Vec{}, 0.7)}
		for range noise.Len() {
			noise.Voxels = append(noise.Voxels, int16(random.IntN(4000)-1000))
		}
		if _, err := try(t, noise, pipeline.Options{}); !errors.Is(err, pipeline.ErrNoJaws) {
			t.Errorf("noise of size %v gave %v", size, err)
		}
	}
}

func TestFindingsAreMeasured(t *testing.T) {
	var tally eval.Tally
	for _, seed := range []uint64{3, 4} {
		p := phantom.New(seed)
		tally.Add(analyze(t, p.Scan(bothJaws), pipeline.Options{Assert: evidence.Labels()}), p.Truth(bothJaws))
	}
	for _, label := range []evidence.Label{
		evidence.Missing, evidence.Implant, evidence.Crown, evidence.ProsthesisRelated, evidence.EndodonticTreatment,
	} {
		if counts := tally.Labels[label]; !(counts.Precision() >= 0.8 && counts.Recall() >= 0.6) {
			t.Errorf("%s: %+v", label, counts)
		}
	}
	for name, most := range map[string]float64{
		evidence.LengthMM: 0.6, evidence.DiameterMM: 0.6, evidence.BoneHeightMM: 2, evidence.SpanMM: 3,
	} {
		if mean := tally.Errors[name].Value(); math.IsNaN(mean) || mean > most {
			t.Errorf("%s is off by %.2f on average", name, mean)
		}
	}
}
