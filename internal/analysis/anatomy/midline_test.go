package anatomy

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume"
)

func TestAToothlessJawIsCentredOnItsPlaneOfSymmetry(t *testing.T) {
	const bias = 5.0 // millimetres by which the network's places are off
	j, turn := jaws[1], r3.NewRotation(0.2, r3.Vec{Z: 1})
	a := &Anatomy{Map: Map{Grid: volume.Aligned([3]int{100, 100, 20}, r3.Vec{X: -50, Y: -50, Z: -10}, 1)}}
	a.Image, a.Parts = make([]float32, a.Len()), make([]Part, a.Len())
	for place := 0.0; place <= perArch-1; place += 0.1 {
		for _, o := range a.Ball(turn.Rotate(j.mean(place)), 5) {
			a.Parts[o] = LowerBone
		}
	}
	for name, c := range map[string]struct {
		kind Kind
		off  float64
	}{"with an implant": {Screw, 0}, "with a tooth to go by": {Tooth, bias}} {
		object := newObject(make([]int, 100), false).believedAt(j.beyond(10, -bias), 0.36)
		object.Kind, object.Volume = c.kind, 300
		seen := sighting{objects: []*Object{object}}
		for place := 1.0; place < perArch-1; place++ {
			seen.ridges[1] = append(seen.ridges[1], landmark{place, turn.Rotate(j.mean(j.beyond(place, bias))), 3})
		}
		a.recentre(&seen, [2]*arch{1: j.fit(seen.ridges[1])})
		off := r3.Dot(j.fit(seen.ridges[1]).at(7.5), turn.Rotate(r3.Vec{X: 1}))
		if math.Abs(off-c.off) > 1.2 || c.kind == Screw && math.Abs(object.likeliest()-10) > 0.3 {
			t.Errorf("%s, the midline is %.1f mm off, and the object at place %.1f", name, off, object.likeliest())
		}
	}
}
