package anatomy

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/list"
	"dentinel/internal/analysis/model"
	"dentinel/internal/volume"
)

// windowOverlap gives each voxel at least half this many voxels of context.
const windowOverlap = 24

// A span is a window along one axis, and the part of it whose answers are kept. All are even.
type span struct{ start, size, keepFrom, keepTo int }

func ceil(a, b int) int { return (a + b - 1) / b }

// tile covers a length with the fewest and smallest windows that overlap enough.
func tile(length, longest, stride int) []span {
	length += length % 2
	count := max(1, ceil(length-windowOverlap, longest-windowOverlap))
	size := stride * ceil(length+(count-1)*windowOverlap, count*stride)
	spans := make([]span, count)
	for i := range spans {
		spans[i] = span{size: size, keepTo: length}
		if count == 1 {
			spans[i].start = (length - size) / 4 * 2
		} else if i > 0 {
			spans[i].start = (length - size) / 2 * i / (count - 1) * 2
			seam := (spans[i].start + spans[i-1].start + size) / 4 * 2
			spans[i-1].keepTo, spans[i].keepFrom = seam, seam
		}
	}
	return spans
}

// tiles covers a box with windows.
func tiles(b bounds, s model.Segmenter) (windows [][3]span) {
	var spans [3][]span
	for axis, from := range b.from {
		for _, t := range tile(b.to[axis]-from, s.Window[axis], s.Stride) {
			spans[axis] = append(spans[axis], span{from + t.start, t.size, from + t.keepFrom, from + t.keepTo})
		}
	}
	for _, z := range spans[2] {
		for _, y := range spans[1] {
			for _, x := range spans[0] {
				windows = append(windows, [3]span{x, y, z})
			}
		}
	}
	return windows
}

// work counts the voxels of some windows, which are all of one size.
func work(windows [][3]span) int {
	return len(windows) * windows[0][0].size * windows[0][1].size * windows[0][2].size
}

// middleOfTeeth returns the middle of the teeth found so far.
func (a *Anatomy) middleOfTeeth() (middle r3.Vec, ok bool) {
	var at [3][]float64
	for o, part := range a.Parts {
		if part >= UpperTooth {
			for axis, i := range []int{o % a.Size[0], o / a.Size[0] % a.Size[1], o / a.Size[0] / a.Size[1]} {
				at[axis] = append(at[axis], float64(i))
			}
		}
	}
	if float64(len(at[0]))*a.VoxelVolume() < fragment {
		return middle, false
	}
	along := func(axis int) float64 {
		return math.Floor((list.Quantile(at[axis], 0.05) + list.Quantile(at[axis], 0.95)) / 2)
	}
	return a.Point(along(0), along(1), along(2)), true
}

// mouthWindow is centred on the teeth, which the first windows' seams run through.
func (a *Anatomy) mouthWindow(s model.Segmenter, center r3.Vec) (w [3]span) {
	const margin = 6
	x, y, z := a.Index(center)
	middle := [3]int{int(x + 0.5), int(y + 0.5), int(z + 0.5)}
	for axis, mm := range []float64{78, 78, 66} {
		length := a.Size[axis] + a.Size[axis]%2
		size := s.Stride * ceil(min(int(mm/a.Steps[0].X), length), s.Stride)
		start := max(min(middle[axis]-size/2, length-size), 0) / 2 * 2
		w[axis] = span{start, size, start + min(start, margin), start + size - min(max(length-start-size, 0), margin)}
	}
	return w
}

// segmentWindow runs the network on one window. A second look sees it in a mirror, which evens out
// the network's quirks: its parts replace the first ones, and its cells are averaged with them.
func (a *Anatomy) segmentWindow(bundle *model.Bundle, c *cellMap, w [3]span, secondLook bool) error {
	window := volume.Grid{Size: [3]int{w[0].size, w[1].size, w[2].size}}
	column := func(i int) int {
		if secondLook {
			return w[0].size - 1 - i
		}
		return i
	}
	grey, hard := slices.Repeat([]float32{-1}, window.Len()), false
	a.eachVoxel(w, func(s span) (int, int) { return s.start, s.start + s.size }, func(o, i, j, k int) {
		grey[window.Offset(column(i), j, k)], hard = a.Image[o], hard || a.Image[o] > 0.3
	})
	if !hard {
		return nil
	}
	labels, cells, err := bundle.RunCells(grey, window.Size)
	if err != nil {
		return err
	}
	parts, stored := partsOf(bundle.Segmenter), make([]bool, len(cells))
	a.eachVoxel(w, func(s span) (int, int) { return s.keepFrom, s.keepTo }, func(o, i, j, k int) {
		cell, voxel := cellAt(window, column(i), j, k)
		a.Parts[o] = parts[labels[voxel]]
		if stored[cell] {
			return
		}
		stored[cell] = true
		c.add(a.cellOf(c, o), cells[cell], secondLook)
	})
	return nil
}

func partsOf(s model.Segmenter) (parts [256]Part) {
	for name, label := range s.Labels {
		parts[uint8(label)] = partNames[name]
	}
	return parts
}

// cellAt says where the network's outputs for a window hold a voxel's cell, and its label.
func cellAt(window volume.Grid, i, j, k int) (cell, label int) {
	cell = i/2 + window.Size[0]/2*(j/2+window.Size[1]/2*(k/2))
	return cell, 8*cell + i%2 + j%2*2 + k%2*4
}

// eachVoxel visits the voxels in view within some bounds of a window, with their index in the window.
func (a *Anatomy) eachVoxel(w [3]span, bounds func(span) (from, to int), visit func(offset, i, j, k int)) {
	var from, to [3]int
	for axis, s := range w {
		from[axis], to[axis] = bounds(s)
		from[axis], to[axis] = max(from[axis], 0), min(to[axis], a.Size[axis])
	}
	for k := from[2]; k < to[2]; k++ {
		for j := from[1]; j < to[1]; j++ {
			for i := from[0]; i < to[0]; i++ {
				if o := a.Offset(i, j, k); a.InView(o) {
					visit(o, i-w[0].start, j-w[1].start, k-w[2].start)
				}
			}
		}
	}
}
