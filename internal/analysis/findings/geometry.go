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
	axes, spreads := spread(points, center)
	return axes[2], spreads[2] / (spreads[1] + 1e-9)
}

// spread returns the principal axes of some points, and how far they spread along each, from the least to the most.
func spread(points []r3.Vec, center r3.Vec) (axes [3]r3.Vec, spreads [3]float64) {
	scatter := mat.NewSymDense(3, nil)
	for _, p := range points {
		d := r3.Sub(p, center)
		scatter.SymRankOne(scatter, 1, mat.NewVecDense(3, []float64{d.X, d.Y, d.Z}))
	}
	var eigen mat.EigenSym
	var vectors mat.Dense
	eigen.Factorize(scatter, true)
	eigen.VectorsTo(&vectors)
	for i, value := range eigen.Values(nil) {
		axes[i], spreads[i] = r3.Vec{X: vectors.At(0, i), Y: vectors.At(1, i), Z: vectors.At(2, i)}, math.Sqrt(max(value, 0))
	}
	return axes, spreads
}

func mean(points []r3.Vec) (center r3.Vec) {
	for _, p := range points {
		center = geom.Along(center, p, 1/float64(len(points)))
	}
	return center
}

// reach returns how far points extend from a centre along a direction, backwards and forwards.
func reach(points []r3.Vec, center, direction r3.Vec) (from, to float64) {
	for _, p := range points {
		d := r3.Dot(r3.Sub(p, center), direction)
		from, to = min(from, d), max(to, d)
	}
	return from, to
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
