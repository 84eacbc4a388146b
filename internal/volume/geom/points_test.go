package geom

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"
)

func TestTheShapeOfSomePoints(t *testing.T) {
	center, long, short := r3.Vec{X: 5, Y: -2, Z: 9}, r3.Vec{Y: 0.6, Z: 0.8}, r3.Vec{X: 1}
	points := []r3.Vec{Along(center, long, 6), Along(center, long, -6), Along(center, short, 2), Along(center, short, -2)}
	axis, elongation := Principal(points)
	from, to := Reach(points, points[0], long)
	for name, c := range map[string][2]float64{
		"the mean's error":   {Distance(Mean(points), center), 0},
		"the axis's cosine":  {math.Abs(r3.Dot(axis, long)), 1},
		"the elongation":     {elongation, 3},
		"the reach back":     {from, -12},
		"the reach ahead":    {to, 0},
		"the least distance": {Nearest(points, center), 2},
	} {
		if math.Abs(c[0]-c[1]) > 1e-6 {
			t.Errorf("%s is %g, want %g", name, c[0], c[1])
		}
	}
}
