package anatomy

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/model"
	"dentinel/internal/volume"
)

// windowOverlap gives each voxel at least half this many voxels of context.
const windowOverlap = 32

// cellMap holds the network's answers for each block of 2×2×2 voxels.
type cellMap struct {
	volume.Grid
	cells []model.Cell
}

func (a *Anatomy) cellOf(c *cellMap, offset int) int {
	return c.Offset(offset%a.Size[0]/2, offset/a.Size[0]%a.Size[1]/2, offset/a.Size[0]/a.Size[1]/2)
}

// segmentCells runs a segmenter of kind model.Cells.
func (a *Anatomy) segmentCells(ctx context.Context, bundle *model.Bundle) (sighting, error) {
	c := &cellMap{Grid: volume.Aligned([3]int{(a.Size[0] + 1) / 2, (a.Size[1] + 1) / 2, (a.Size[2] + 1) / 2}, a.Point(0.5, 0.5, 0.5), 2*a.Steps[0].X)}
	c.cells, a.Parts = make([]model.Cell, c.Len()), make([]Part, a.Len())
	var spans [3][]span
	for axis := range spans {
		spans[axis] = tile(a.Size[axis], bundle.Segmenter.Window[axis], bundle.Segmenter.Stride)
	}
	for _, z := range spans[2] {
		for _, y := range spans[1] {
			for _, x := range spans[0] {
				if err := ctx.Err(); err != nil {
					return sighting{}, err
				}
				if err := a.segmentWindow(bundle, c, [3]span{x, y, z}); err != nil {
					return sighting{}, err
				}
			}
		}
	}
	a.dropIslands(func(p Part) bool { return p == LowerBone || p == Condyle || p == Canal })
	a.dropIslands(func(p Part) bool { return p == UpperBone })
	a.dropIslands(func(p Part) bool { return p == Sinus })
	return sighting{
		objects: a.gather(c),
		ridges:  [2][]landmark{a.ridge(c, UpperBone), a.ridge(c, LowerBone)},
		canal:   func(offset int) float32 { return c.cells[a.cellOf(c, offset)].Canal },
	}, nil
}

// A span is a window along one axis, and the part of it whose answers are kept. All are even.
type span struct{ start, size, keepFrom, keepTo int }

// tile covers a length with the fewest and smallest windows that overlap enough.
func tile(length, longest, stride int) []span {
	ceil := func(a, b int) int { return (a + b - 1) / b }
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

func (a *Anatomy) segmentWindow(bundle *model.Bundle, c *cellMap, w [3]span) error {
	window := volume.Grid{Size: [3]int{w[0].size, w[1].size, w[2].size}}
	grey, tissue := make([]float32, window.Len()), 0
	for o := range grey {
		grey[o] = -1
	}
	a.eachVoxel(w, func(s span) (int, int) { return s.start, s.start + s.size }, func(o, i, j, k int) {
		if grey[window.Offset(i, j, k)] = a.Image[o]; a.Image[o] > 0.3 {
			tissue++
		}
	})
	if tissue == 0 {
		return nil
	}
	labels, cells, err := bundle.RunCells(grey, window.Size)
	if err != nil {
		return err
	}
	var parts [256]Part
	for name, label := range bundle.Segmenter.Labels {
		parts[uint8(label)] = partNames[name]
	}
	a.eachVoxel(w, func(s span) (int, int) { return s.keepFrom, s.keepTo }, func(o, i, j, k int) {
		cell := i/2 + w[0].size/2*(j/2+w[1].size/2*(k/2))
		a.Parts[o] = parts[labels[8*cell+i%2+j%2*2+k%2*4]]
		c.cells[c.Offset((i+w[0].start)/2, (j+w[1].start)/2, (k+w[2].start)/2)] = cells[cell]
	})
	return nil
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

// odds spreads a cell's side and position over the sixteen places of an arch.
func odds(cell *model.Cell) (places [perArch]float64) {
	for position, chance := range cell.Position[1:] {
		places[perArch/2+position] = float64(chance * cell.Left)
		places[perArch/2-1-position] = float64(chance * (1 - cell.Left))
	}
	return places
}

// ridge finds the middle of the bone that the network gives to each place of an arch.
func (a *Anatomy) ridge(c *cellMap, bone Part) []landmark {
	const leastChance, leastVolume = 0.3, 60
	var points [perArch][]r3.Vec
	for o, part := range a.Parts {
		if part != bone {
			continue
		}
		for place, chance := range odds(&c.cells[a.cellOf(c, o)]) {
			if chance > leastChance {
				points[place] = append(points[place], a.At(o))
			}
		}
	}
	var ridge []landmark
	for place, at := range points {
		if float64(len(at))*a.VoxelVolume() < leastVolume {
			continue
		}
		center := median(at)
		if near := slices.DeleteFunc(slices.Clone(at), func(p r3.Vec) bool { return level(r3.Sub(p, center)) > 7 }); 3*len(near) > 2*len(at) {
			ridge = append(ridge, landmark{float64(place), center, 3})
		}
	}
	return ridge
}
