package findings

import (
	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume/geom"
)

// profileStep is in millimetres, and finer than any scan's voxels.
const profileStep = 0.07

// A ray is a line along which the scan's own voxels are read. Each reading is the mean over some points beside
// the line, which averages out noise and trabeculae.
type ray struct {
	from, direction r3.Vec
	beside          []r3.Vec
}

// thinRay averages over half a millimetre around the line.
func thinRay(from, direction r3.Vec) ray {
	circle := geom.Ring(r3.Vec{}, direction, 0.25)
	return ray{from, direction, []r3.Vec{circle[0], circle[4], circle[8], circle[12]}}
}

func (r ray) at(distance float64) r3.Vec { return geom.Along(r.from, r.direction, distance) }

// profile reads a ray between two distances, in units of dentine. It stops where the view does.
func (s *sheet) profile(r ray, from, to float64) (values []float64) {
	for d := from; d <= to; d += profileStep {
		if _, inScan := s.Scan.Locate(r.at(d)); !inScan {
			break
		}
		sum := 0.0
		for _, shift := range r.beside {
			sum += s.Fine(r3.Add(r.at(d), shift))
		}
		values = append(values, sum/float64(len(r.beside))/s.Grey.Hard())
	}
	return values
}

// leastContrast is the least step in a profile that counts as an edge.
const leastContrast = 0.12

// edge returns the distance at which a ray leaves something dense, between two distances.
// Air beyond counts as soft tissue, so that a thin gum or lining does not shift the edge.
func (s *sheet) edge(r ray, from, to float64) (distance float64, ok bool) {
	values := s.profile(r, from, to)
	for i, value := range values {
		values[i] = max(value, 0)
	}
	i, ok := greatestFall(values)
	return from + i*profileStep, ok
}

// greatestFall returns where a sudden step would enclose as much as a profile's greatest fall does. For a plain edge
// that is at half of its height. Unlike that point, it does not jump when a shelf lies near the half.
func greatestFall(values []float64) (index float64, ok bool) {
	var highest, top, foot int
	for i, value := range values {
		if value >= values[highest] {
			highest = i
		} else if values[highest]-value > values[top]-values[foot] {
			top, foot = highest, i
		}
	}
	if foot == 0 || values[top]-values[foot] < leastContrast {
		return 0, false
	}
	index, level := float64(top)+0.5, values[foot]
	for i := foot - 1; i > top; i-- {
		level = max(level, values[i])
		index += (level - values[foot]) / (values[top] - values[foot])
	}
	return index, true
}

// onSurface moves the centre of a voxel at the rim of a structure to the structure's edge in the scan's own voxels.
// Where those show no edge, it takes the voxel's face, and returns the segmenter's spacing with it.
func (s *sheet) onSurface(rim, outward r3.Vec, dense bool) (at r3.Vec, grid float64) {
	const inside, outside = 1.2, 1.8
	r := thinRay(rim, outward)
	if !dense {
		// Seen from outside, a hollow begins where the bone ends.
		if d, ok := s.edge(thinRay(rim, r3.Scale(-1, outward)), -outside, inside); ok {
			return r.at(-d), 0
		}
	} else if d, ok := s.edge(r, -inside, outside); ok {
		return r.at(d), 0
	}
	return r.at(s.Steps[0].X / 2), s.Steps[0].X
}

// extent measures a structure along a line through its centre.
func (s *sheet) extent(name string, points []r3.Vec, center, axis r3.Vec, dense bool) measure {
	first, last := geom.Reach(points, center, axis)
	from, fromGrid := s.onSurface(geom.Along(center, axis, first), r3.Scale(-1, axis), dense)
	to, toGrid := s.onSurface(geom.Along(center, axis, last), axis, dense)
	return length(name, from, to).on(fromGrid, toGrid)
}
