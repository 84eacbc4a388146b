package anatomy

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/model"
	"dentinel/internal/volume"
	"dentinel/internal/volume/geom"
)

// cellMap holds the network's answers for each block of 2×2×2 voxels.
type cellMap struct {
	volume.Grid
	cells []model.Cell // the mean of all looks
	looks []uint8
}

// add takes in one look's answer. The network gives none where it sees only background.
func (c *cellMap) add(offset int, answer model.Cell, mirrored bool) {
	if answer == (model.Cell{}) {
		return
	}
	if mirrored {
		answer.ToCenter[0], answer.Left = -answer.ToCenter[0], 1-answer.Left
	}
	c.looks[offset]++
	cell := &c.cells[offset]
	blend := func(mean *float32, value float32) { *mean += (value - *mean) / float32(c.looks[offset]) }
	for i, mm := range answer.ToCenter {
		blend(&cell.ToCenter[i], mm)
	}
	for i, chance := range answer.Position {
		blend(&cell.Position[i], chance)
	}
	blend(&cell.Left, answer.Left)
	blend(&cell.Upper, answer.Upper)
	blend(&cell.Canal, answer.Canal)
}

func (a *Anatomy) cellOf(c *cellMap, offset int) int {
	return c.Offset(offset%a.Size[0]/2, offset/a.Size[0]%a.Size[1]/2, offset/a.Size[0]/a.Size[1]/2)
}

// newCells makes room for the parts, and returns an empty map of cells.
func (a *Anatomy) newCells() *cellMap {
	size := [3]int{ceil(a.Size[0], 2), ceil(a.Size[1], 2), ceil(a.Size[2], 2)}
	c := &cellMap{Grid: volume.Aligned(size, a.Point(0.5, 0.5, 0.5), 2*a.Steps[0].X)}
	c.cells, c.looks, a.Parts = make([]model.Cell, c.Len()), make([]uint8, c.Len()), make([]Part, a.Len())
	return c
}

// segmentCells runs a segmenter of kind model.Cells. In a large field it looks for the teeth first and segments only
// around them, unless they then turn out to be elsewhere.
func (a *Anatomy) segmentCells(ctx context.Context, bundle *model.Bundle) (*cellMap, error) {
	c, s := a.newCells(), a.survey()
	all := tiles(a.boundsOf(s, func(r3.Vec) bool { return true }), bundle.Segmenter)
	near := func(mouth r3.Vec) [][3]span {
		return tiles(a.boundsOf(s, func(p r3.Vec) bool { return reachesJaws(mouth, p) }), bundle.Segmenter)
	}
	middle, found := s.mouth(), false
	if 3*work(near(middle)) < 2*work(all) {
		probe, hasTeeth, err := a.segment(ctx, bundle, c, a.mouthWindow(bundle.Segmenter, middle))
		if err == nil && hasTeeth {
			middle, found, err = a.segment(ctx, bundle, c, near(probe)...)
		}
		if err != nil {
			return nil, err
		}
		if found = found && geom.Distance(middle, probe) < mostMisplaced; found {
			// Anything as dense as enamel may pass for a tooth, but it forms no arch.
			g := a.sumUp(c, middle)
			found = g.isSure() || g.showsJaws()
		}
	}
	if !found {
		var err error
		if middle, found, err = a.segment(ctx, bundle, c, all...); err != nil {
			return nil, err
		}
	}
	if found {
		if err := a.segmentWindow(bundle, c, a.mouthWindow(bundle.Segmenter, middle), true); err != nil {
			return nil, err
		}
	}
	a.dropIslands(func(p Part) bool { return p == LowerBone || p == Condyle || p == Canal })
	a.dropIslands(func(p Part) bool { return p == UpperBone })
	a.dropIslands(func(p Part) bool { return p == Sinus })
	return c, nil
}

// segment forgets what was seen before, runs some windows, and returns the middle of the teeth in them, if any.
func (a *Anatomy) segment(
	ctx context.Context, bundle *model.Bundle, c *cellMap, windows ...[3]span,
) (middle r3.Vec, found bool, err error) {
	clear(a.Parts)
	for o, looks := range c.looks {
		if looks > 0 {
			c.cells[o], c.looks[o] = model.Cell{}, 0
		}
	}
	for _, w := range windows {
		if err := ctx.Err(); err != nil {
			return middle, false, err
		}
		if err := a.segmentWindow(bundle, c, w, false); err != nil {
			return middle, false, err
		}
	}
	middle, found = a.middleOfTeeth()
	return middle, found, nil
}

func (a *Anatomy) sight(c *cellMap) sighting {
	return sighting{
		rough:   true,
		objects: a.gather(c),
		ridges:  [2][]landmark{a.ridge(c, UpperBone), a.ridge(c, LowerBone)},
		canal:   func(offset int) float32 { return c.cells[a.cellOf(c, offset)].Canal },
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
		if near := slices.DeleteFunc(slices.Clone(at),
			func(p r3.Vec) bool { return geom.Level(r3.Sub(p, center)) > 7 }); 3*len(near) > 2*len(at) {
			ridge = append(ridge, landmark{float64(place), center, 3})
		}
	}
	return ridge
}
