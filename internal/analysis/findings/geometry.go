package findings

import (
	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/analysis/list"
	"dentinel/internal/volume/geom"
)

// rootward points from the bite into a jaw.
func rootward(upper bool) r3.Vec {
	if upper {
		return r3.Vec{Z: 1}
	}
	return r3.Vec{Z: -1}
}

func isBone(p anatomy.Part) bool { return p == anatomy.LowerBone || p == anatomy.UpperBone }

func only(part anatomy.Part) func(anatomy.Part) bool {
	return func(p anatomy.Part) bool { return p == part }
}

func (s *sheet) greys(voxels []int) []float64 {
	greys := make([]float64, len(voxels))
	for i, o := range voxels {
		greys[i] = float64(s.Image[o])
	}
	return greys
}

func (s *sheet) volumeOf(voxels []int) float64 { return float64(len(voxels)) * s.VoxelVolume() }

// walk returns how far one can go from a point before stop holds, and whether it did within the limit and the view.
func (s *sheet) walk(from, direction r3.Vec, limit float64, stop func(anatomy.Part) bool) (float64, bool) {
	const step = 0.1
	for d := 0.0; d < limit; d += step {
		part, inView := s.PartAt(geom.Along(from, direction, d))
		if !inView {
			return d, false
		}
		if stop(part) {
			return d, true
		}
	}
	return limit, false
}

// interior returns the voxels whose neighbours, to the given number of steps, all pass a test.
func (s *sheet) interior(voxels []int, steps int, inside func(int) bool) []int {
	return list.Filter(voxels, func(o int) bool {
		for _, stride := range []int{s.Offset(steps, 0, 0), s.Offset(0, steps, 0), s.Offset(0, 0, steps)} {
			if o < stride || o+stride >= s.Len() || !inside(o-stride) || !inside(o+stride) {
				return false
			}
		}
		return true
	})

}
