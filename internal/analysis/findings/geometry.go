package findings

import (
	"math"

	"gonum.org/v1/gonum/mat"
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

func (s *sheet) points(voxels []int) []r3.Vec {
	points := make([]r3.Vec, len(voxels))
	for i, o := range voxels {
		points[i] = s.At(o)
	}
	return points
}

func (s *sheet) greys(voxels []int) []float64 {
	greys := make([]float64, len(voxels))
	for i, o := range voxels {
		greys[i] = float64(s.Image[o])
	}
	return greys
}

func (s *sheet) volumeOf(voxels []int) float64 { return float64(len(voxels)) * s.VoxelVolume() }

// principal returns the direction in which points spread most, and how many times more than in the next.
func principal(points []r3.Vec, center r3.Vec) (axis r3.Vec, elongation float64) {
	scatter := mat.NewSymDense(3, nil)
	for _, p := range points {
		d := r3.Sub(p, center)
		scatter.SymRankOne(scatter, 1, mat.NewVecDense(3, []float64{d.X, d.Y, d.Z}))
	}
	var eigen mat.EigenSym
	var vectors mat.Dense
	eigen.Factorize(scatter, true)
	eigen.VectorsTo(&vectors)
	values := eigen.Values(nil)
	return r3.Vec{X: vectors.At(0, 2), Y: vectors.At(1, 2), Z: vectors.At(2, 2)}, math.Sqrt(values[2] / (values[1] + 1e-9))
}

// reach returns how far points extend from a centre along a direction, backwards and forwards.
func reach(points []r3.Vec, center, direction r3.Vec) (from, to float64) {
	for _, p := range points {
		d := r3.Dot(r3.Sub(p, center), direction)
		from, to = min(from, d), max(to, d)
	}
	return from, to
}

// ring returns points on a circle about an axis.
func ring(center, axis r3.Vec, radius float64) []r3.Vec {
	const count = 16
	first := r3.Unit(r3.Cross(axis, r3.Vec{X: 1, Y: 0.01, Z: 0.02}))
	points := make([]r3.Vec, count)
	for i := range points {
		points[i] = geom.Along(center, r3.Rotate(first, 2*math.Pi*float64(i)/count, axis), radius)
	}
	return points
}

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
