package nnunet

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume"
)

// A view reads a box of a scan's voxels in another order, without copying them.
type view struct {
	volume.Grid
	voxels  []int16
	first   int
	strides [3]int
}

// orient swaps and flips a scan's axes, so that they point most nearly as the letters say.
func orient(scan *volume.Volume, orientation string) view {
	along := func(own, wanted int) float64 {
		return r3.Cos(scan.Steps[own], volume.Axes(orientation).Direction(wanted))
	}
	var best [3]int
	most := -1.0
	for _, order := range [][3]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
		if fit := math.Abs(along(order[0], 0) * along(order[1], 1) * along(order[2], 2)); fit > most {
			best, most = order, fit
		}
	}
	v := view{Grid: scan.Grid, voxels: scan.Voxels}
	strides := [3]int{1, scan.Size[0], scan.Size[0] * scan.Size[1]}
	for axis, own := range best {
		v.Size[axis], v.Steps[axis], v.strides[axis] = scan.Size[own], scan.Steps[own], strides[own]
		if along(own, axis) < 0 {
			v.advance(axis, v.Size[axis]-1)
			v.Steps[axis], v.strides[axis] = r3.Scale(-1, v.Steps[axis]), -v.strides[axis]
		}
	}
	return v
}

// advance moves the view's first voxel.
func (v *view) advance(axis, voxels int) {
	v.first += voxels * v.strides[axis]
	v.Origin = r3.Add(v.Origin, r3.Scale(float64(voxels), v.Steps[axis]))
}

// plane copies plane k into a buffer, which it returns.
func (v view) plane(k int, buffer []int16) []int16 {
	buffer = buffer[:0]
	for j := range v.Size[1] {
		at := v.first + j*v.strides[1] + k*v.strides[2]
		for i := range v.Size[0] {
			buffer = append(buffer, v.voxels[at+i*v.strides[0]])
		}
	}
	return buffer
}

// cropped returns the box around all that is not zero, if there is any.
func (v view) cropped() (view, bool) {
	low, high := v.Size, [3]int{-1, -1, -1}
	var plane []int16
	for k := range v.Size[2] {
		plane = v.plane(k, plane)
		for j := range v.Size[1] {
			row := plane[j*v.Size[0]:][:v.Size[0]]
			first, last := slices.IndexFunc(row, func(grey int16) bool { return grey != 0 }), len(row)-1
			if first < 0 {
				continue
			}
			for row[last] == 0 {
				last--
			}
			low = [3]int{min(low[0], first), min(low[1], j), min(low[2], k)}
			high = [3]int{max(high[0], last), max(high[1], j), k}
		}
	}
	for axis := range low {
		v.advance(axis, low[axis])
		v.Size[axis] = high[axis] - low[axis] + 1
	}
	return v, high[2] >= 0
}

// surroundings marks the zeros that reach the view's faces through other zeros.
func (v view) surroundings() []bool {
	outside := make([]bool, v.Len())
	var front [][3]int
	reach := func(at [3]int) {
		o := v.Offset(at[0], at[1], at[2])
		if !outside[o] && v.voxels[v.first+at[0]*v.strides[0]+at[1]*v.strides[1]+at[2]*v.strides[2]] == 0 {
			outside[o], front = true, append(front, at)
		}
	}
	for axis, size := range v.Size {
		a, b := (axis+1)%3, (axis+2)%3
		for o := range v.Size[a] * v.Size[b] {
			var at [3]int
			at[a], at[b] = o%v.Size[a], o/v.Size[a]
			reach(at)
			at[axis] = size - 1
			reach(at)
		}
	}
	for ; len(front) > 0; front = front[1:] {
		for axis, size := range v.Size {
			for _, step := range [2]int{-1, 1} {
				at := front[0]
				if at[axis] += step; at[axis] >= 0 && at[axis] < size {
					reach(at)
				}
			}
		}
	}
	return outside
}
