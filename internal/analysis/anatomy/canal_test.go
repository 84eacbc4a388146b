package anatomy_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/research/phantom"
	"dentinel/internal/testkit/modeltest"
	"dentinel/internal/testkit/must"
	"dentinel/internal/volume"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// mandibleField holds both foramina of each side.
var mandibleField = volume.Aligned([3]int{200, 170, 130}, r3.Vec{X: -50, Y: -48, Z: -50}, 0.5)

// traceBehind runs the canal network on a phantom's scan, behind a segmenter that marks the canal only where told to.
// That segmenter is given the labels of the same patient with whole canals, so it may mark one that is not there.
func traceBehind(t *testing.T, scan *volume.Volume, seed uint64, marks func(r3.Vec) bool) *anatomy.Anatomy {
	t.Helper()
	labels := phantom.New(seed, phantom.Sound).Anatomy(mandibleField).Labels
	for o, label := range labels {
		if (label == anatomy.LeftCanal || label == anatomy.RightCanal) && !marks(mandibleField.At(o)) {
			labels[o] = anatomy.Mandible
		}
	}
	return must.Get(anatomy.FromLabels(t.Context(), modeltest.Open(t, ""), scan, labels, true))
}

func everywhere(r3.Vec) bool { return true }

func vec(p evidence.Point) r3.Vec { return r3.Vec{X: p[0], Y: p[1], Z: p[2]} }

// offLine is a point's distance to the seen, or the unseen, points of a line.
func offLine(p evidence.Point, line []evidence.CanalPoint, seen bool) float64 {
	least := math.Inf(1)
	for _, q := range line {
		if q.Seen == seen {
			least = min(least, geom.Distance(vec(p), vec(q.At)))
		}
	}
	return least
}

func TestACanalIsTracedFromForamenToForamenWhateverTheSegmenterMarks(t *testing.T) {
	const seed = 1
	p := phantom.New(seed, phantom.Sound)
	scan, truth := p.Scan(mandibleField), p.Truth(mandibleField).Canals
	for name, marks := range map[string]func(r3.Vec) bool{
		"all of it":           everywhere,
		"a piece on one side": func(at r3.Vec) bool { return at.X > 0 && at.Y > 0 && at.Y < 12 },
	} {
		found := traceBehind(t, scan, seed, marks)
		for side, want := range truth {
			got, missed := found.Centerlines[side], 0
			for _, q := range want {
				if offLine(q.At, got, true) > 1.2 {
					missed++
				}
			}
			if missed > len(want)/8 || !found.Canals[side].Mental || geom.Distance(vec(got[0].At), vec(want[0].At)) > 2 {
				t.Fatalf("%s, %s: %d of %d points are missed, by a line of %d", name, side, missed, len(want), len(got))
			}
			for i, q := range got {
				o, _ := found.Locate(vec(q.At))
				label := found.Labels[o]
				switch {
				case q.Seen && offLine(q.At, want, true) > 2, q.Seen && math.Abs(q.Radius-want[0].Radius) > 0.5:
					t.Errorf("%s, %s: point %d is %+v, %.1f mm off", name, side, i, q, offLine(q.At, want, true))
				case i > 0 && math.Abs(geom.Distance(vec(q.At), vec(got[i-1].At))-1) > 0.5:
					t.Errorf("%s, %s: point %d is not a millimetre from the last", name, side, i)
				case i == len(got)/2 &&
					label != map[evidence.Side]uint8{evidence.Left: anatomy.LeftCanal, evidence.Right: anatomy.RightCanal}[side]:
					t.Errorf("%s, %s: the line runs through label %d", name, side, label)
				}
			}
		}
	}
}

func TestAnErasedCanalIsNotSeenEvenWhereTheSegmenterMarksOne(t *testing.T) {
	for seed := range uint64(3) {
		found := traceBehind(t, phantom.New(seed, phantom.NoCanals).Scan(mandibleField), seed, everywhere)
		for side, line := range found.Centerlines {
			t.Errorf("seed %d: the %s canal has a line of %d points", seed, side, len(line))
		}
		if slices.Contains(found.Labels, anatomy.LeftCanal) || slices.Contains(found.Labels, anatomy.RightCanal) {
			t.Errorf("seed %d: a canal is segmented", seed)
		}
	}
}

func TestAnErasedStretchIsBridgedAndNotSeen(t *testing.T) {
	const seed = 1
	p := phantom.New(seed, phantom.BrokenCanal)
	got, want := traceBehind(t, p.Scan(mandibleField), seed, everywhere).Centerlines[evidence.Left],
		p.Truth(mandibleField).Canals[evidence.Left]
	checked := 0
	for _, q := range want {
		if !q.Seen && offLine(q.At, want, true) > 5 {
			if checked++; offLine(q.At, got, true) < 1.5 || offLine(q.At, got, false) > 2.5 {
				t.Errorf("at %.0f a seen point is %.1f mm off, and an unseen one %.1f",
					q.At, offLine(q.At, got, true), offLine(q.At, got, false))
			}
		}
	}
	if checked < 5 || !got[8].Seen || !got[len(got)-15].Seen {
		t.Errorf("checked %d points of %v", checked, got)
	}
}
