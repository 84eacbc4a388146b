package volume

import (
	"iter"
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// At is the centre of the voxel at a place in memory.
func (g Grid) At(offset int) r3.Vec {
	return g.Point(float64(offset%g.Size[0]), float64(offset/g.Size[0]%g.Size[1]), float64(offset/g.Size[0]/g.Size[1]))
}

// Points returns the centres of some voxels.
func (g Grid) Points(offsets []int) []r3.Vec {
	points := make([]r3.Vec, len(offsets))
	for i, o := range offsets {
		points[i] = g.At(o)
	}
	return points
}

// Locate returns the place in memory of the voxel that holds a point, if any does.
func (g Grid) Locate(p r3.Vec) (offset int, ok bool) {
	x, y, z := g.Index(p)
	i, j, k := int(math.Floor(x+0.5)), int(math.Floor(y+0.5)), int(math.Floor(z+0.5))
	if i < 0 || j < 0 || k < 0 || i >= g.Size[0] || j >= g.Size[1] || k >= g.Size[2] {
		return 0, false
	}
	return g.Offset(i, j, k), true
}

// Cover returns the grid along the patient's axes that has the same centre and just holds this one.
func (g Grid) Cover(spacing float64) Grid {
	var extent r3.Vec
	for axis, step := range g.Steps {
		extent = r3.Add(extent, r3.Scale(float64(g.Size[axis]), r3.Vec{
			X: math.Abs(step.X), Y: math.Abs(step.Y), Z: math.Abs(step.Z),
		}))
	}
	out := Aligned([3]int{cover(extent.X, spacing), cover(extent.Y, spacing), cover(extent.Z, spacing)}, r3.Vec{}, spacing)
	out.Origin = r3.Sub(g.center(), out.center())
	return out
}

// cover counts the steps that span a length. A rounding error in a header adds none.
func cover(length, step float64) int { return max(1, int(math.Ceil(length/step-0.01))) }

func (g Grid) center() r3.Vec {
	return g.Point(float64(g.Size[0]-1)/2, float64(g.Size[1]-1)/2, float64(g.Size[2]-1)/2)
}

// Interpolate returns the grey value at a continuous index. Beyond the volume, its faces go on.
func (v *Volume) Interpolate(x, y, z float64) float64 {
	i, di, u := straddle(x, v.Size[0])
	j, dj, w := straddle(y, v.Size[1])
	k, dk, t := straddle(z, v.Size[2])
	at := v.Voxels[v.Offset(i, j, k):]
	dj, dk = dj*v.Size[0], dk*v.Size[0]*v.Size[1]
	row := func(o int) float64 { return float64(at[o]) + u*(float64(at[o+di])-float64(at[o])) }
	near, far := row(0)*(1-w)+row(dj)*w, row(dk)*(1-w)+row(dk+dj)*w
	return near + t*(far-near)
}

// straddle returns the index before x, the step to the one after, and how far between them x lies.
func straddle(x float64, size int) (index, step int, part float64) {
	if x <= 0 || math.IsNaN(x) {
		return 0, 0, 0
	}
	if index = int(x); index >= size-1 {
		return size - 1, 0, 0
	}
	return index, 1, x - float64(index)
}

// around returns the box of voxels that holds as much of a grid as the volume does, and a voxel more.
func (v *Volume) around(g Grid) (first, size [3]int) {
	first, last := v.Size, [3]int{}
	for corner := range 8 {
		x, y, z := v.Index(g.Point(float64(corner&1*g.Size[0]), float64(corner>>1&1*g.Size[1]), float64(corner>>2*g.Size[2])))
		for axis, at := range []float64{x, y, z} {
			first[axis] = min(first[axis], max(int(at)-1, 0), v.Size[axis]-1)
			last[axis] = max(last[axis], min(int(at)+2, v.Size[axis]-1))
		}
	}
	return first, [3]int{last[0] - first[0] + 1, last[1] - first[1] + 1, last[2] - first[2] + 1}
}

// Around copies the box of voxels that holds as much of a grid as the volume does, and a voxel more.
func (v *Volume) Around(g Grid) *Volume {
	first, size := v.around(g)
	out := &Volume{Grid: Grid{size, v.Point(float64(first[0]), float64(first[1]), float64(first[2])), v.Steps}}
	out.Voxels = make([]int16, 0, out.Len())
	for k := range size[2] {
		for j := range size[1] {
			out.Voxels = append(out.Voxels, v.Voxels[v.Offset(first[0], first[1]+j, first[2]+k):][:size[0]]...)
		}
	}
	return out
}

// Neighbours yields the voxels that share a face with one.
func (g Grid) Neighbours(offset int) iter.Seq[int] {
	return func(yield func(int) bool) {
		step := 1
		for _, size := range g.Size {
			at := offset / step % size
			if at > 0 && !yield(offset-step) || at < size-1 && !yield(offset+step) {
				return
			}
			step *= size
		}
	}
}
