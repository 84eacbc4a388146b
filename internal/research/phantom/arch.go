package phantom

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// archReach is how far an arch runs from the midline, in millimetres: past the condyles.
const archReach = 115

// An arch is the line of a jaw's biting surfaces, seen from above, with the incisors at the origin.
// A place is given by its distance along the arch, positive to the patient's left, and towards the cheek.
type arch struct {
	points        [2*archReach + 1]r3.Vec
	along, buccal table
}

func newArch(r dice, upper bool) *arch {
	heading, bend := r.normal(1.25, 0.035), r.normal(14, 0.9)
	if upper {
		heading, bend = r.normal(1.42, 0.03), r.normal(17, 0.9)
	}
	a := &arch{}
	for _, side := range sides {
		heading, at := r.normal(heading, 0.015), r3.Vec{}
		for s := 1; s <= archReach; s++ {
			sin, cos := math.Sincos(heading * (1 - math.Exp(-math.Pow((float64(s)-0.5)/bend, 1.3))))
			at = r3.Add(at, vec(side*cos, sin, 0))
			a.points[archReach+s*int(side)] = at
		}
	}
	a.along = tabulate(-70, 70, -15, 110, a.nearest)
	a.buccal = tabulate(-70, 70, -15, 110, func(x, y float64) float64 {
		s := a.along.at(x, y)
		return r3.Dot(r3.Sub(vec(x, y, 0), a.point(s, 0, 0)), a.normal(s))
	})
	return a
}

func (a *arch) nearest(x, y float64) float64 {
	best, q := 0, vec(x, y, 0)
	for i, p := range a.points {
		if r3.Norm2(r3.Sub(q, p)) < r3.Norm2(r3.Sub(q, a.points[best])) {
			best = i
		}
	}
	s := float64(best - archReach)
	return s + clamp(r3.Dot(r3.Sub(q, a.points[best]), a.tangent(s)), -0.5, 0.5)
}

func (a *arch) middle(s float64) r3.Vec {
	whole, part := math.Modf(clamp(s, -archReach, archReach-1) + archReach)
	return r3.Add(r3.Scale(1-part, a.points[int(whole)]), r3.Scale(part, a.points[int(whole)+1]))
}

func (a *arch) tangent(s float64) r3.Vec { return r3.Unit(r3.Sub(a.middle(s+2), a.middle(s-2))) }

func (a *arch) normal(s float64) r3.Vec {
	t := a.tangent(s)
	return vec(t.Y, -t.X, 0)
}

func (a *arch) point(s, buccal, z float64) r3.Vec {
	return r3.Add(a.middle(s), r3.Add(r3.Scale(buccal, a.normal(s)), r3.Vec{Z: z}))
}
