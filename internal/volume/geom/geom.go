// Package geom adds to gonum's vectors what work in patient space keeps needing.
package geom

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// Along returns the point some millimetres from another in a direction.
func Along(from, direction r3.Vec, distance float64) r3.Vec {
	return r3.Add(from, r3.Scale(distance, direction))
}

// Distance is several times as fast as r3.Norm, which guards against overflow.
func Distance(a, b r3.Vec) float64 { return math.Sqrt(r3.Norm2(r3.Sub(a, b))) }

// Level is a vector's length as seen from above.
func Level(v r3.Vec) float64 { return math.Sqrt(v.X*v.X + v.Y*v.Y) }

// Ring returns sixteen points on a circle about an axis. Each lies opposite the one eight places on.
func Ring(center, axis r3.Vec, radius float64) []r3.Vec {
	const count = 16
	first := r3.Unit(r3.Cross(axis, r3.Vec{X: 1, Y: 0.01, Z: 0.02}))
	points := make([]r3.Vec, count)
	for i := range points {
		points[i] = Along(center, r3.Rotate(first, 2*math.Pi*float64(i)/count, axis), radius)
	}
	return points
}
