package volume

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"
	"gonum.org/v1/gonum/stat"
)

// unround puts frames, which are in order of depth, back on even steps if their positions were written with too few
// decimals. With one decimal, steps of 0.15 mm read as 0.1 and 0.2 in turn. It reports whether it moved them.
func unround(frames []*frame) bool {
	numbers, ranks := make([]float64, len(frames)), make([]float64, 0, len(frames))
	for i, f := range frames {
		numbers[i] = float64(f.ordinal())
	}
	for k, place := range byPlace(frames) {
		ranks = append(ranks, slices.Repeat([]float64{float64(k)}, len(place))...)
	}
	// The numbers come first, because they also show which slices are missing.
	for _, counts := range [][]float64{numbers, ranks} {
		if positions, rounded := fitSteps(frames, counts); positions != nil {
			for i := 0; rounded && i < len(frames); i++ {
				frames[i].position = positions[i]
			}
			return rounded
		}
	}
	return false
}

// fitSteps returns positions that are even in some count of each frame, or nil unless rounding them explains the stated
// ones. Rounded says that it has made a difference.
func fitSteps(frames []*frame, counts []float64) (positions []r3.Vec, rounded bool) {
	span := slices.Max(counts) - slices.Min(counts)
	if span < MinSlices-1 {
		return nil, false
	}
	var start, step [3]float64
	worst := 0.0
	for axis := range step {
		values := make([]float64, len(frames))
		for i, f := range frames {
			values[i] = [3]float64{f.position.X, f.position.Y, f.position.Z}[axis]
		}
		start[axis], step[axis] = stat.LinearRegression(counts, values, nil, false)
		unit := lastDecimal(values)
		// A step that is a whole number of units is never rounded, so a stray wide one is a gap.
		carries := math.Abs(math.Remainder(step[axis]/unit, 1)) * span
		for i, value := range values {
			miss := math.Abs(start[axis] + step[axis]*counts[i] - value)
			if miss > 0.6*unit || miss > samePlaceMM/10 && carries < wideRun {
				return nil, false
			}
			worst = max(worst, miss)
		}
	}
	for _, count := range counts {
		positions = append(positions, r3.Add(vec(start[:]), r3.Scale(count, vec(step[:]))))
	}
	return positions, worst > evenSlack/2*r3.Norm(vec(step[:]))
}

// lastDecimal returns the unit to which values have been rounded, from a whole millimetre to a thousandth.
func lastDecimal(values []float64) float64 {
	for _, unit := range []float64{1, 0.1, 0.01} {
		if !slices.ContainsFunc(values, func(v float64) bool { return math.Abs(math.Remainder(v, unit)) > 1e-4 }) {
			return unit
		}
	}
	return 0.001
}
