package sr

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/volume"
)

// maskBudget bounds the bytes of a segmentation's frames, with frameOverhead for the attributes of each.
const (
	maskBudget    = 16 << 20
	frameOverhead = 600
)

// A box is a range of indices, both ends included. It is empty while low exceeds high.
type box struct{ low, high [3]int }

func emptyBox() box { return box{[3]int{math.MaxInt, math.MaxInt, math.MaxInt}, [3]int{-1, -1, -1}} }

func (b box) empty() bool { return b.low[0] > b.high[0] }

func (b *box) include(index [3]int) {
	for axis, i := range index {
		b.low[axis], b.high[axis] = min(b.low[axis], i), max(b.high[axis], i)
	}
}

// A maskGrid is the scan's own grid, or every few voxels of a part of it.
type maskGrid struct {
	volume.Grid
	firstSlice, sliceStride int
	whole                   bool
}

// chooseGrid prefers the scan's grid, which every viewer can overlay. If that would exceed maskBudget, it crops to the
// segments and keeps every few voxels, so each plane still lies on a slice of the scan.
func chooseGrid(scan volume.Grid, labels *anatomy.Map, segmentOf *[256]uint8) maskGrid {
	boxes := segmentBoxes(scan, labels, segmentOf)
	fits := func(grid maskGrid) bool {
		frames := 0
		for _, b := range boxes {
			frames += (b.high[2]-b.low[2])/grid.sliceStride + 1
		}
		return frames*(grid.Size[0]*grid.Size[1]/8+frameOverhead) <= maskBudget
	}
	grid := maskGrid{Grid: scan, sliceStride: 1, whole: true}
	all := emptyBox()
	for _, b := range boxes {
		all.include(b.low)
		all.include(b.high)
	}
	for spacing := labels.Spacing()[0]; !fits(grid); spacing *= 1.1 {
		var first [3]int
		for axis, step := range scan.Spacing() {
			stride := max(1, int(spacing/step+0.01))
			grid.Steps[axis] = r3.Scale(float64(stride), scan.Steps[axis])
			// The box ends on the faces of the map's voxels; sampling there would shift the mask.
			first[axis] = min(all.low[axis]+stride/2, all.high[axis])
			grid.Size[axis] = (all.high[axis]-first[axis])/stride + 1
			grid.sliceStride = stride
		}
		grid.whole, grid.firstSlice = false, first[2]
		grid.Origin = scan.Point(float64(first[0]), float64(first[1]), float64(first[2]))
		grid.Size[0] = (grid.Size[0] + 7) &^ 7 // some readers expect each frame to start on a byte
	}
	return grid
}

// segmentBoxes bounds each segment that has voxels, in the indices of the scan.
func segmentBoxes(scan volume.Grid, labels *anatomy.Map, segmentOf *[256]uint8) []box {
	var inMap [256]box
	for i := range inMap {
		inMap[i] = emptyBox()
	}
	for k := range labels.Size[2] {
		for j := range labels.Size[1] {
			for i, label := range labels.Labels[labels.Offset(0, j, k):][:labels.Size[0]] {
				if segment := segmentOf[label]; segment != 0 {
					inMap[segment].include([3]int{i, j, k})
				}
			}
		}
	}
	var boxes []box
	for _, b := range inMap {
		if b.empty() {
			continue
		}
		inScan := emptyBox()
		for corner := range 8 {
			var at [3]float64
			for axis := range at {
				at[axis] = [2]float64{float64(b.low[axis]) - 0.5, float64(b.high[axis]) + 0.5}[corner>>axis&1]
			}
			at[0], at[1], at[2] = scan.Index(labels.Point(at[0], at[1], at[2]))
			var index [3]int
			for axis := range index {
				index[axis] = min(max(int(math.Round(at[axis])), 0), scan.Size[axis]-1)
			}
			inScan.include(index)
		}
		boxes = append(boxes, inScan)
	}
	return boxes
}

// sample fills plane k of the grid with the segment nearest to each pixel.
func (g maskGrid) sample(plane []uint8, k int, labels *anatomy.Map, segmentOf *[256]uint8) {
	index := func(i, j int) r3.Vec {
		x, y, z := labels.Index(g.Point(float64(i), float64(j), float64(k)))
		return r3.Vec{X: x + 0.5, Y: y + 0.5, Z: z + 0.5}
	}
	step := r3.Sub(index(1, 0), index(0, 0))
	for j := range g.Size[1] {
		at, row := index(0, j), plane[j*g.Size[0]:][:g.Size[0]]
		for i := range row {
			row[i] = 0
			if x, y, z := int(at.X), int(at.Y), int(at.Z); at.X >= 0 && at.Y >= 0 && at.Z >= 0 &&
				x < labels.Size[0] && y < labels.Size[1] && z < labels.Size[2] {
				row[i] = segmentOf[labels.Labels[labels.Offset(x, y, z)]]
			}
			at = r3.Add(at, step)
		}
	}
}
