package nnunet

import (
	"context"
	"math"
	"slices"

	"dentinel/internal/analysis/model"
)

// A kernel weighs a sample by its distance from the place that is interpolated.
type kernel func(distance float64) float64

var kernels = map[string]kernel{model.Linear: linear, model.Cubic: cubic}

// reach is the distance beyond which every kernel is under a millionth.
const reach = 11

func linear(d float64) float64 { return max(0, 1-math.Abs(d)) }

// cubic is the B-spline that passes through the samples: SciPy's prefilter and its spline in one.
func cubic(d float64) (weight float64) {
	for k := math.Floor(d) - 1; k < d+2; k++ {
		x := math.Abs(d - k)
		spline := (math.Pow(max(0, 2-x), 3) - 4*math.Pow(max(0, 1-x), 3)) / 6
		weight += math.Sqrt(3) * math.Pow(math.Sqrt(3)-2, math.Abs(k)) * spline
	}
	return weight
}

// nearest gives a tie to the later sample, whatever the rounding of the distance.
func nearest(d float64) float64 {
	if math.Floor(d+0.5+1e-9) == 0 {
		return 1
	}
	return 0
}

const noAxis = -1

// thickAxis finds the axis across which nnU-Net does not interpolate: the one thick axis of the first
// spacing that is more than three times as coarse in one direction as in another.
func thickAxis(spacings ...[3]float64) int {
	const rounding = 1 - 1e-6
	for _, s := range spacings {
		if thickest := slices.Max(s[:]); thickest*rounding > 3*slices.Min(s[:]) {
			axis := slices.Index(s[:], thickest)
			if max(s[(axis+1)%3], s[(axis+2)%3]) > thickest*rounding {
				return noAxis
			}
			return axis
		}
	}
	return noAxis
}

type tap struct {
	index  int
	weight float32
}

// taps weighs the samples around a continuous index. Beyond a row, its ends go on.
func (k kernel) taps(at float64, size int) (taps []tap) {
	for i := int(at) - reach; i <= int(at)+reach; i++ {
		if weight := k(at - float64(i)); math.Abs(weight) > 1e-6 {
			taps = append(taps, tap{min(max(i, 0), size-1), float32(weight)})
		}
	}
	return taps
}

// resample brings the planes that read gives to another size, with the same outer faces.
func resample(
	ctx context.Context, read func(k int, out []float32), from, to [3]int, smooth kernel, thick int,
) ([]float32, error) {
	var filters [3][][]tap
	for axis := range filters {
		weigh := smooth
		if axis == thick {
			weigh = nearest
		}
		for i := range to[axis] {
			filters[axis] = append(filters[axis],
				weigh.taps((float64(i)+0.5)*float64(from[axis])/float64(to[axis])-0.5, from[axis]))
		}
	}
	area := to[0] * to[1]
	plane, row, narrowed := make([]float32, from[0]*from[1]), make([]float32, from[0]), make([]float32, area*from[2])
	limits := newLimits(thick, from)
	for k := range from[2] {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		read(k, plane)
		limits.widen(plane, from[0], k)
		for j, rows := range filters[1] {
			blend(row, plane, rows)
			for i, columns := range filters[0] {
				var sum float32
				for _, t := range columns {
					sum += t.weight * row[t.index]
				}
				narrowed[k*area+j*to[0]+i] = sum
			}
		}
	}
	out := make([]float32, area*to[2])
	for k, planes := range filters[2] {
		plane := out[k*area:][:area]
		blend(plane, narrowed, planes)
		for o, grey := range plane {
			limit := limits.of([3]int{filters[0][o%to[0]][0].index, filters[1][o/to[0]][0].index, planes[0].index})
			plane[o] = min(max(grey, limit.low), limit.high)
		}
	}
	return out, nil
}

// blend sums weighted runs of the source, each as long as out.
func blend(out, source []float32, taps []tap) {
	clear(out)
	for _, t := range taps {
		for i, grey := range source[t.index*len(out):][:len(out)] {
			out[i] += t.weight * grey
		}
	}
}

// limits hold the range of the source, or of each of its thick slices. A spline's overshoot is cut back to them.
type limits struct {
	thick  int
	ranges []greyRange
}

type greyRange struct{ low, high float32 }

func newLimits(thick int, size [3]int) limits {
	return limits{thick, slices.Repeat([]greyRange{{math.MaxFloat32, -math.MaxFloat32}}, slices.Max(size[:]))}
}

func (l limits) of(voxel [3]int) *greyRange {
	if l.thick == noAxis {
		return &l.ranges[0]
	}
	return &l.ranges[voxel[l.thick]]
}

func (l limits) widen(plane []float32, width, k int) {
	for j := range len(plane) / width {
		for i, grey := range plane[j*width:][:width] {
			if r := l.of([3]int{i, j, k}); grey < r.low || grey > r.high {
				*r = greyRange{min(r.low, grey), max(r.high, grey)}
			}
		}
	}
}
