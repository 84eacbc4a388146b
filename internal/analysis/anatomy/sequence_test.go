package anatomy

import (
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume/geom"
)

// standing returns a lower tooth at a place of the mean arch, which the network takes for the given places.
func standing(place float64, guesses map[int]float64) *Object {
	j := jaws[1]
	o := &Object{Center: j.mean(place), Volume: j.volume[position(int(place+0.5))], Voxels: []int{0}, agreeing: 1}
	for place, chance := range guesses {
		o.odds[place] = chance
	}
	return o
}

func certain(places ...int) (row []*Object) {
	for _, place := range places {
		row = append(row, standing(float64(place), map[int]float64{place: 1}))
	}
	return row
}

func allInView() (inView [perArch]bool) {
	for place := range inView {
		inView[place] = true
	}
	return inView
}

func TestNeighboursOverruleAWrongGuess(t *testing.T) {
	row := append(certain(8, 9, 10, 11, 12, 13), standing(14, map[int]float64{14: 0.35, 15: 0.65}))
	if chance := jaws[1].placings(row, allInView())[6][14]; chance < sure {
		t.Errorf("a molar that touches 36 is 37 with chance %.2f", chance)
	}
}

func TestAGapKeepsItsNumber(t *testing.T) {
	row := append(certain(8, 9, 10, 11, 12), standing(14, map[int]float64{13: 0.6, 14: 0.4}))
	if chance := jaws[1].placings(row, allInView())[5][14]; chance < sure {
		t.Errorf("a molar a whole tooth behind 35 is 37 with chance %.2f", chance)
	}
}

func TestALoneMolarHasNoAnchor(t *testing.T) {
	row := []*Object{standing(13.5, map[int]float64{13: 0.5, 14: 0.5})}
	for place, chance := range jaws[1].placings(row, [perArch]bool{})[0] {
		if chance >= sure {
			t.Errorf("place %d has chance %.2f", place, chance)
		}
	}
}

func TestAScrapTakesNoNumber(t *testing.T) {
	scrap := standing(12.5, map[int]float64{12: 0.5, 13: 0.5})
	scrap.Volume, scrap.agreeing = 30, 0.3
	chances := jaws[1].placings(append(append(certain(11, 12), scrap), certain(13, 14)...), allInView())
	if chances[2][unplaced] < sure || chances[3][13] < sure {
		t.Errorf("the scrap is left out with chance %.2f, and 36 kept with %.2f", chances[2][unplaced], chances[3][13])
	}
}

func TestAnArchGoesOnPastItsLandmarksAndIgnoresAnOutlier(t *testing.T) {
	j, turn := jaws[1], r3.NewRotation(0.15, r3.Vec{X: 1, Z: 1})
	truth := func(place float64) r3.Vec {
		return r3.Add(r3.Vec{X: 200, Z: -900}, turn.Rotate(r3.Scale(1.08, j.mean(place))))
	}
	marks := []landmark{{2, r3.Add(truth(2), r3.Vec{Y: 40}), 2.5}}
	for place := 3.0; place < 13; place++ {
		marks = append(marks, landmark{place, truth(place), 2.5})
	}
	fitted := j.fitMost(marks)
	for _, place := range []float64{1, 14} {
		if miss := geom.Distance(fitted.at(place), truth(place)); miss > 4 {
			t.Errorf("place %g is missed by %.1f mm", place, miss)
		}
	}
}

func TestWindowsCoverEachVoxelOnceWithContext(t *testing.T) {
	const context = windowOverlap/2 - 2 // a seam lies on an even voxel
	for length := 1; length < 600; length++ {
		next := 0
		for _, s := range tile(length, 128, 16) {
			enough := (s.keepFrom == 0 || s.keepFrom-s.start >= context) &&
				(s.keepTo >= length || s.start+s.size-s.keepTo >= context)
			if s.keepFrom != next || s.start%2 != 0 || s.size%16 != 0 || s.size > 128 || s.start > s.keepFrom ||
				s.start+s.size < s.keepTo || !enough {
				t.Fatalf("length %d: span %+v after %d", length, s, next)
			}
			next = s.keepTo
		}
		if next < length {
			t.Fatalf("length %d is covered to %d", length, next)
		}
	}
}

func TestCutTeethOfOneSideHaveNoAnchor(t *testing.T) {
	cut := func(place int, height float64) *Object {
		o := &Object{Voxels: []int{0}, agreeing: 1, Volume: 600, Cut: true, height: height}
		o.odds[place] = 1
		return o
	}
	side := []*Object{cut(11, 14), cut(12, 11), cut(13, 10)}
	if hasAnchor(side) {
		t.Error("one long stump anchors a row of crowns")
	}
	if !hasAnchor(append(side, cut(7, 10))) || !hasAnchor(append(side, cut(10, 15), cut(9, 15))) {
		t.Error("neither the midline nor a majority of roots anchors it")
	}
}
