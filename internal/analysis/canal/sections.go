package canal

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/list"
	"dentinel/internal/volume/geom"
)

// The radii of canals, in millimetres.
const leastRadius, usualRadius, mostRadius = 0.8, 1.4, 2.5

// sections measures the canal at each point of a line.
func (s *slab) sections(line []point) []Section {
	radii := make([]float64, len(line))
	for i, p := range line {
		if radii[i] = usualRadius; p.seen {
			radii[i] = s.radius(p.Vec, r3.Unit(r3.Sub(line[min(i+1, len(line)-1)].Vec, line[max(i-1, 0)].Vec)))
		}
	}
	sections := make([]Section, len(line))
	for i, p := range line {
		sections[i] = Section{s.place(p.Vec), mean(radii[max(i-2, 0):min(i+3, len(line))]), p.seen, math.NaN(), math.NaN()}
		if s.chance(boneMap, p.Vec) > 0.5 {
			sections[i].Buccal, sections[i].Lingual = s.toSurface(p.Vec, 1), s.toSurface(p.Vec, -1)
		}
	}
	return sections
}

// toSurface is the distance to the jaw's buccal (1) or lingual (-1) surface. Bone that goes on past the reach counts up
// to it.
func (s *slab) toSurface(center r3.Vec, side float64) float64 {
	const reach = 8
	d, far := s.crossing(boneMap, 0.5, center, r3.Vec{X: side}, reach), geom.Along(center, r3.Vec{X: side}, reach)
	if math.IsNaN(d) && s.chance(boneMap, far) > 0.5 {
		return reach
	}
	return d
}

// radius is the mean distance at which the mark of the lumen falls to half of its value at the centre.
func (s *slab) radius(center, heading r3.Vec) float64 {
	var radii []float64
	for _, direction := range geom.Ring(r3.Vec{}, heading, 1) {
		radii = append(radii, s.crossing(lumenMap, s.chance(lumenMap, center)/2, center, direction, 2*mostRadius))
	}
	if radii = list.Filter(radii, func(r float64) bool { return !math.IsNaN(r) }); len(radii) == 0 {
		return usualRadius
	}
	return min(max(mean(radii), leastRadius), mostRadius)
}
