package geom

import (
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/r3"
)

// Mean returns the centroid of some points.
func Mean(points []r3.Vec) (center r3.Vec) {
	for _, p := range points {
		center = Along(center, p, 1/float64(len(points)))
	}
	return center
}

// Reach returns how far points extend from a centre along a direction, backwards and forwards.
func Reach(points []r3.Vec, center, direction r3.Vec) (from, to float64) {
	for _, p := range points {
		d := r3.Dot(r3.Sub(p, center), direction)
		from, to = min(from, d), max(to, d)
	}
	return from, to
}

// Principal returns the direction in which points spread most, and how many times more than in the next.
func Principal(points []r3.Vec) (axis r3.Vec, elongation float64) {
	center, scatter := Mean(points), make([]float64, 9)
	for _, p := range points {
		d := [3]float64{p.X - center.X, p.Y - center.Y, p.Z - center.Z}
		for i := range scatter {
			scatter[i] += d[i/3] * d[i%3]
		}
	}
	var eigen mat.EigenSym
	var vectors mat.Dense
	eigen.Factorize(mat.NewSymDense(3, scatter), true)
	eigen.VectorsTo(&vectors)
	values := eigen.Values(nil)
	return r3.Vec{X: vectors.At(0, 2), Y: vectors.At(1, 2), Z: vectors.At(2, 2)},
		math.Sqrt(values[2] / (max(values[1], 0) + 1e-9))
}

// Nearest returns the least distance from a place to some points, and infinity if there are none.
func Nearest(points []r3.Vec, place r3.Vec) float64 {
	least := math.Inf(1)
	for _, p := range points {
		least = min(least, r3.Norm2(r3.Sub(p, place)))
	}
	return math.Sqrt(least)
}
