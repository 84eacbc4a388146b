package geom

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// Resample returns evenly spaced points from one end of a line to the other, about a step apart.
func Resample(line []r3.Vec, step float64) []r3.Vec {
	lengths := make([]float64, len(line))
	for i := 1; i < len(line); i++ {
		lengths[i] = lengths[i-1] + Distance(line[i-1], line[i])
	}
	total := lengths[len(line)-1]
	if total == 0 {
		return line[:1]
	}
	points, i := make([]r3.Vec, max(int(math.Round(total/step)), 1)+1), 1
	for n := range points {
		at := total * float64(n) / float64(len(points)-1)
		for i < len(line)-1 && lengths[i] <= at {
			i++
		}
		points[n] = Along(line[i-1], r3.Sub(line[i], line[i-1]), (at-lengths[i-1])/max(lengths[i]-lengths[i-1], 1e-9))
	}
	return points
}

// Smooth fits a straight line around each point, with Gaussian weights whose deviation counts points.
// It adds some points beyond each end, which go straight on.
func Smooth(line []r3.Vec, deviation float64, beyond int) []r3.Vec {
	smooth := make([]r3.Vec, 0, len(line)+2*beyond)
	for n := -beyond; n < len(line)+beyond; n++ {
		var sum, moment r3.Vec
		var weights, first, second float64
		middle := min(max(n, 0), len(line)-1)
		for i, p := range line {
			d := float64(i - middle)
			weight := math.Exp(-d * d / (2 * deviation * deviation))
			sum, moment = Along(sum, p, weight), Along(moment, p, weight*d)
			weights, first, second = weights+weight, first+weight*d, second+weight*d*d
		}
		mean, center := r3.Scale(1/weights, sum), first/weights
		slope := r3.Scale(1/max(second-first*center, 1e-9), Along(moment, sum, -center))
		smooth = append(smooth, Along(mean, slope, float64(n-middle)-center))
	}
	return smooth
}
