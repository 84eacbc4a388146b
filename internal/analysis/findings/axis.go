package findings

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/analysis/list"
	"dentinel/internal/volume"
	"dentinel/internal/volume/geom"
)

// axisOf returns the direction from a tooth's crown to its apex, and the spacing of the grid that gave it, as in a
// measure.
func (s *sheet) axisOf(t *tooth) (axis r3.Vec, grid float64) {
	// A segmenter often misses the roots of a molar that is buried or on its side.
	if t.number.ThirdMolar() || t.number.FromMidline() >= 6 && t.sunk > mostSunk {
		if axis, ok := s.crownAxis(t); ok {
			return axis, 0
		}
	}
	axis = s.maskAxis(t)
	// Only a third molar lies on its side and still reaches the bite. In any other, metal has bent the mask.
	if !t.number.ThirdMolar() && !(t.sunk > mostSunk) && s.tilt(t.Upper, axis) > mostTilted {
		axis = s.BiteNormal(t.Upper)
	}
	return axis, s.Steps[0].X
}

// tilt is the angle in degrees between a tooth's axis and the normal of the bite.
func (s *sheet) tilt(upper bool, axis r3.Vec) float64 {
	return math.Acos(min(r3.Dot(axis, s.BiteNormal(upper)), 1)) * 180 / math.Pi
}

// maskAxis takes the long axis of a long tooth. A squat molar has none, so its enamel shows where the crown is.
func (s *sheet) maskAxis(t *tooth) r3.Vec {
	axis, elongation := principal(t.points, t.Center)
	enamel := list.Quantile(s.greys(t.Voxels), 0.85)
	bright := list.Filter(t.Voxels, func(o int) bool {
		return float64(s.Image[o]) >= enamel && s.Parts[o] != anatomy.RootFilling
	})
	toApex := rootward(t.Upper)
	if len(bright) > 0 && !t.Cut {
		toApex = geom.Along(r3.Sub(t.Center, s.Centroid(bright)), toApex, 0.5)
	}
	if t.Cut {
		return toApex
	}
	if elongation < 1.3 {
		// Metal and uneven enamel pull that aside, so the crown's shape has the last word.
		for range 3 {
			crown := list.Filter(t.Voxels, func(o int) bool { return r3.Dot(r3.Sub(s.At(o), t.Center), toApex) < 0 })
			toApex = r3.Sub(t.Center, s.Centroid(crown))
		}
		return r3.Unit(toApex)
	}
	return r3.Scale(math.Copysign(1, r3.Dot(axis, toApex)), axis)
}

// crownAxis goes by a molar's enamel in the scan's own voxels. That is a shallow cup, whose axis is the tooth's.
func (s *sheet) crownAxis(t *tooth) (r3.Vec, bool) {
	const leastEnamel, leastFlatness = 60.0, 1.25 // cubic millimetres, and the cup's width over its depth
	greys := s.greys(t.Voxels)
	dentine, brightest := list.Quantile(greys, 0.4), list.Quantile(greys, 0.97)
	if t.Crowned() || t.Of[anatomy.Filling]+t.Of[anatomy.RootFilling] > 4*leastFilling || brightest < 1.25*dentine {
		return r3.Vec{}, false
	}
	level := (dentine + brightest) / 2
	center := s.Centroid(list.Filter(t.Voxels, func(o int) bool { return float64(s.Image[o]) > level }))
	var enamel []r3.Vec
	for range 2 {
		if enamel = s.enamelAround(t, center, level); float64(len(enamel))*math.Pow(enamelStep, 3) < leastEnamel {
			return r3.Vec{}, false
		}
		center = mean(enamel)
	}
	axes, spreads := spread(enamel, center)
	return r3.Scale(math.Copysign(1, r3.Dot(axes[0], r3.Sub(t.Center, center))),
		axes[0]), spreads[1] > leastFlatness*spreads[0]
}

// enamelStep is the spacing, in millimetres, of the points that stand for a crown's enamel.
const enamelStep = 0.35

// enamelAround returns the bright points that are joined to a tooth's own, within a crown's reach of a centre.
func (s *sheet) enamelAround(t *tooth, center r3.Vec, level float64) (enamel []r3.Vec) {
	const reach = 7.5
	side := int(math.Ceil(2 * reach / enamelStep))
	lattice := volume.Aligned([3]int{side, side, side}, geom.Along(center, r3.Vec{X: 1, Y: 1, Z: 1}, -reach), enamelStep)
	bright, own := make([]bool, lattice.Len()), []int{}
	for o := range bright {
		if p := lattice.At(o); geom.Distance(p, center) < reach && s.Fine(p) > level {
			if owner := s.toothAt(p); owner == int(t.number) {
				own = append(own, o)
			} else {
				bright[o] = owner == 0
			}
		}
	}
	// The mask may miss a little of the enamel, but much more would be a cortex that touches the crown.
	const mostSteps = 4
	for step := 0; step <= mostSteps; step++ {
		var next []int
		for _, o := range own {
			enamel = append(enamel, lattice.At(o))
			for neighbour := range lattice.Neighbours(o) {
				if bright[neighbour] {
					bright[neighbour], next = false, append(next, neighbour)
				}
			}
		}
		own = next
	}
	return enamel
}
