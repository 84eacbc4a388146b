package volume

import (
	"context"
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// Resample returns the grey values on a grid of cubic voxels, with NaN beyond the scan. Each is
// the mean over its voxel, so fine noise is not folded into a coarse grid.
func (v *Volume) Resample(ctx context.Context, to Grid) ([]float32, error) {
	coarse, err := v.coarsen(ctx, [3]int{}, v.Size, to.Spacing()[0])
	if err != nil {
		return nil, err
	}
	out := make([]float32, to.Len())
	dx, dy, dz := coarse.Index(r3.Add(coarse.Origin, to.Steps[0]))
	within := func(at float64, axis int) bool { return at > -0.51 && at < float64(coarse.Size[axis])-0.49 }
	return out, each(ctx, to.Size[2], func(k int) error {
		for j := range to.Size[1] {
			x, y, z := coarse.Index(to.Point(0, float64(j), float64(k)))
			row := out[to.Offset(0, j, k):][:to.Size[0]]
			for i := range row {
				if row[i] = float32(math.NaN()); within(x, 0) && within(y, 1) && within(z, 2) {
					row[i] = float32(coarse.Interpolate(x, y, z))
				}
				x, y, z = x+dx, y+dy, z+dz
			}
		}
		return nil
	})
}

// CoarsenAround returns a volume that holds a grid, and whose voxels are no finer than a spacing. Many small grids of
// that spacing can then be resampled from it quickly.
func (v *Volume) CoarsenAround(ctx context.Context, g Grid, spacing float64) (*Volume, error) {
	first, size := v.around(g)
	return v.coarsen(ctx, first, size, spacing)
}

// coarsen averages a box of voxels along the volume's own axes, or returns the whole volume if none needs it.
// It keeps the box's centre, so a flipped volume gives the same.
func (v *Volume) coarsen(ctx context.Context, first, size [3]int, spacing float64) (*Volume, error) {
	box := Grid{size, v.Point(float64(first[0]), float64(first[1]), float64(first[2])), v.Steps}
	out := &Volume{Grid: box}
	var filters [3][]taps
	for axis, old := range v.Spacing() {
		ratio := spacing / old
		if ratio < 1.001 {
			ratio = 1
		}
		filters[axis] = boxFilter(size[axis], ratio)
		out.Size[axis], out.Steps[axis] = len(filters[axis]), r3.Scale(ratio, v.Steps[axis])
	}
	if out.Grid == box {
		return v, nil
	}
	out.Origin = r3.Add(out.Origin, r3.Sub(box.center(), out.center()))
	out.Voxels = make([]int16, out.Len())
	return out, each(ctx, out.Size[2], func(k int) error {
		row := make([]float32, size[0])
		for j, rows := range filters[1] {
			clear(row)
			for dk, slice := range filters[2][k].weights {
				for dj, weight := range rows.weights {
					weight *= slice
					start := v.Offset(first[0], first[1]+rows.first+dj, first[2]+filters[2][k].first+dk)
					for i, grey := range v.Voxels[start:][:len(row)] {
						row[i] += weight * float32(grey)
					}
				}
			}
			for i, columns := range filters[0] {
				var sum float32
				for di, weight := range columns.weights {
					sum += weight * row[columns.first+di]
				}
				out.Voxels[out.Offset(i, j, k)] = int16(math.Round(float64(sum)))
			}
		}
		return nil
	})
}

// taps weigh a run of voxels.
type taps struct {
	first   int
	weights []float32
}

// boxFilter covers a row of voxels with boxes that are ratio times as wide.
func boxFilter(size int, ratio float64) []taps {
	filter := make([]taps, cover(float64(size), ratio))
	for i := range filter {
		start := (float64(size)-float64(len(filter))*ratio)/2 + float64(i)*ratio
		low, high := max(start, 0), min(start+ratio, float64(size))
		filter[i].first = int(low)
		for at := math.Floor(low); at < high; at++ {
			filter[i].weights = append(filter[i].weights, float32((min(at+1, high)-max(at, low))/(high-low)))
		}
	}
	return filter
}
