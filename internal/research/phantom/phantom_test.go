package phantom

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

var bothJaws = Field([3]int{125, 125, 112}, 0.8)

func has(r evidence.Record, label evidence.Label) bool {
	return slices.ContainsFunc(r.Findings, func(f evidence.Finding) bool { return f.Label == label })
}

func TestASeedGivesOneScan(t *testing.T) {
	grid := volume.Aligned([3]int{30, 30, 20}, r3.Vec{X: -15, Y: -45, Z: -15}, 1)
	first := New(3).Scan(grid).Voxels
	if !slices.Equal(first, New(3).Scan(grid).Voxels) ||
		!reflect.DeepEqual(New(3).Truth(bothJaws), New(3).Truth(bothJaws)) {
		t.Error("one seed gave two patients")
	}
	if slices.Equal(first, New(4).Scan(grid).Voxels) {
		t.Error("two seeds gave one scan")
	}
}

func TestTruthLiesOnTheLabels(t *testing.T) {
	for seed := range uint64(3) {
		p := New(seed + 2)
		labels, truth := p.Anatomy(bothJaws), p.Truth(bothJaws)
		var sums [256]r3.Vec
		var counts [256]float64
		for o, label := range labels.Labels {
			if label > anatomy.Maxilla {
				sums[label], counts[label] = r3.Add(sums[label], bothJaws.At(o)), counts[label]+1
			}
		}
		center := func(label uint8) r3.Vec { return r3.Scale(1/counts[label], sums[label]) }
		for number, tooth := range truth.Teeth {
			if (counts[number] > 0) != (tooth.State == evidence.Present) {
				t.Errorf("seed %d: %d is %s but has %g voxels", seed+2, number, tooth.State, counts[number])
			} else if c := tooth.Center; c != nil && r3.Norm(r3.Sub(center(uint8(number)), vec(c[0], c[1], c[2]))) > 6 {
				t.Errorf("seed %d: %d is said to be at %.0f but lies at %.0f", seed+2, number, *c, center(uint8(number)))
			}
		}
		if !(center(anatomy.LeftCanal).X > 10 && center(anatomy.RightCanal).X < -10 && center(anatomy.LeftSinus).X > 10) {
			t.Errorf("seed %d: left structures do not lie at larger x", seed+2)
		}
	}
}

func TestASoundMouthLacksOnlyThirdMolarsAndIsLopsided(t *testing.T) {
	truth := New(1, Sound).Truth(bothJaws)
	for number, tooth := range truth.Teeth {
		if (tooth.State == evidence.Absent) != number.ThirdMolar() {
			t.Errorf("%d is %s", number, tooth.State)
		}
	}
	left, right := truth.Teeth[36].Center, truth.Teeth[46].Center
	if left[0] < right[0]+35 {
		t.Errorf("36 at %.0f is not left of 46 at %.0f", *left, *right)
	}
	lower := New(1, Sound).lower
	if math.Abs(lower.sites[1].along+lower.sites[14].along) < 0.01 {
		t.Error("the two sides are mirror images")
	}
}

func TestPhantomsShowEveryLabel(t *testing.T) {
	mandibleOnly, halfMaxilla := Field([3]int{100, 100, 50}, 1), Field([3]int{100, 100, 40}, 1)
	mandibleOnly.Origin.Z -= 32
	extra := New(1, ExtraTooth).Truth(bothJaws)
	lacking := slices.DeleteFunc(evidence.Labels(), func(label evidence.Label) bool {
		return label == evidence.ExtraTooth && has(extra, label)
	})
	for seed := uint64(0); seed < 150 && len(lacking) > 0; seed++ {
		truth := New(seed).Truth([]volume.Grid{bothJaws, mandibleOnly, bothJaws, halfMaxilla}[seed%4])
		lacking = slices.DeleteFunc(lacking, func(label evidence.Label) bool { return has(truth, label) })
	}
	if len(lacking) > 0 {
		t.Errorf("no phantom shows %v", lacking)
	}
}

func TestTruthSaysNothingOfWhatIsOutOfView(t *testing.T) {
	leftSide := volume.Aligned([3]int{50, 90, 80}, r3.Vec{X: 12, Y: -45, Z: -45}, 1)
	truth := New(1, Sound).Truth(leftSide)
	if truth.Teeth[46].State != evidence.NotAssessed || truth.Teeth[18].State != evidence.NotAssessed ||
		truth.Teeth[36].State != evidence.Present {
		t.Errorf("teeth: %v", truth.Teeth)
	}
}

func TestTraitsAddTeethWithoutNumbers(t *testing.T) {
	for trait, want := range map[Trait]bool{Sound: false, MixedDentition: true, ExtraTooth: true} {
		if got := slices.Contains(New(1, trait).Anatomy(Field([3]int{80, 80, 50}, 1)).Labels,
			anatomy.Unnumbered); got != want {
			t.Errorf("trait %d: unnumbered teeth %v, want %v", trait, got, want)
		}
	}
}
