// Package branches cuts a scan into the views and tokens that learned branches see, runs the branches, and merges
// their findings with the measured ones. Training sets are cut by the same code.
package branches

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/r3"
	"gonum.org/v1/gonum/stat"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/analysis/model"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

// Profiles hold the sizes of Table 9 of the EviDent-CBCT paper, and sizes that train on two cores.
var Profiles = map[string]model.Views{
	"paper": {Tooth: [3]int{96, 64, 64}, ToothMargin: 6, Global: [3]int{192, 192, 96}, Relation: [3]int{128, 128, 80}},
	"small": {Tooth: [3]int{32, 24, 24}, ToothMargin: 3, Global: [3]int{48, 48, 32}, Relation: [3]int{32, 48, 32}},
}

// posteriorMandible is the field of a relation view, in millimetres.
var posteriorMandible = [3]float64{64, 96, 80}

var patientAxes = [3]r3.Vec{{X: 1}, {Y: 1}, {Z: 1}}

// Cutter cuts views out of one scan.
type Cutter struct {
	anatomy *anatomy.Anatomy
	views   model.Views
	// owners holds for each voxel the position of the tooth, implant or pontic that it belongs to.
	owners []uint8
	// Positions are those that the tooth branch can judge: each was assessed, and has a mask.
	Positions []evidence.FDI
}

// NewCutter takes a scan's anatomy after any position has been withheld.
func NewCutter(a *anatomy.Anatomy, views model.Views) *Cutter {
	c := &Cutter{anatomy: a, views: views, owners: make([]uint8, a.Len())}
	for _, number := range evidence.Positions() {
		if object := c.object(number); object != nil {
			c.Positions = append(c.Positions, number)
			for _, o := range object.Voxels {
				c.owners[o] = uint8(number)
			}
		}
	}
	return c
}

func (c *Cutter) object(number evidence.FDI) *anatomy.Object {
	if site := c.anatomy.Sites[number]; site != nil && site.State != evidence.NotAssessed {
		return site.Object
	}
	return nil
}

// Tooth returns the planes of one of the Positions: grey values, metal and eight masks.
func (c *Cutter) Tooth(number evidence.FDI) []int16 {
	grey, masks := c.sample(c.toothGrid(number), number, allMasks)
	return slices.Concat(anatomical(grey), metal(grey, c.anatomy.Grey), masks)
}

// Global returns the planes of the whole scan: grey values and five masks.
func (c *Cutter) Global() []int16 {
	a := c.anatomy
	var extent [3]float64
	for axis, mm := range a.Spacing() {
		extent[axis] = mm * float64(a.Size[axis])
	}
	center := r3.Scale(0.5, r3.Add(a.At(0), a.At(a.Len()-1)))
	grey, masks := c.sample(box(center, patientAxes, extent, c.views.Global), 0, fiveMasks)
	return append(anatomical(grey), masks...)
}

// Relation returns those planes of the left posterior mandible, then of the right. The third molar is the target.
func (c *Cutter) Relation() (planes []int16) {
	for _, thirdMolar := range []evidence.FDI{38, 48} {
		grid := box(c.posteriorCenter(thirdMolar), patientAxes, posteriorMandible, c.views.Relation)
		grey, masks := c.sample(grid, thirdMolar, fiveMasks)
		planes = slices.Concat(planes, anatomical(grey), masks)
	}
	return planes
}

// posteriorCenter is the middle of one side's canal and lower molars, or else where they would be.
func (c *Cutter) posteriorCenter(thirdMolar evidence.FDI) r3.Vec {
	const toMolars = 45 // millimetres along the arch
	a, canal, along := c.anatomy, anatomy.LeftCanal, toMolars
	if thirdMolar.Side() == evidence.Right {
		canal, along = anatomy.RightCanal, -toMolars
	}
	var voxels []int
	for o, label := range a.Labels {
		if owner := evidence.FDI(c.owners[o]); label == canal || owner <= thirdMolar && owner >= thirdMolar-2 {
			voxels = append(voxels, o)
		}
	}
	if voxels == nil {
		return a.Arch[len(a.Arch)/2+along]
	}
	center, _ := c.bounds(voxels, patientAxes)
	return center
}

// toothGrid is the box around a tooth in its own frame, with the margin.
func (c *Cutter) toothGrid(number evidence.FDI) volume.Grid {
	voxels := c.object(number).Voxels
	long := c.longAxis(voxels)
	var across r3.Vec
	// A tooth may lie along the arch.
	for _, direction := range []r3.Vec{c.alongArch(number), {Z: 1}, {Y: 1}} {
		if across = r3.Sub(direction, r3.Scale(r3.Dot(direction, long), long)); r3.Norm(across) > 0.3*r3.Norm(direction) {
			break
		}
	}
	across = r3.Unit(across)
	axes := [3]r3.Vec{long, across, r3.Cross(long, across)}
	center, extent := c.bounds(voxels, axes)
	for axis := range extent {
		extent[axis] += c.anatomy.Spacing()[0] + 2*c.views.ToothMargin
	}
	return box(center, axes, extent, c.views.Tooth)
}

// longAxis is the first principal axis, signed toward the head.
func (c *Cutter) longAxis(voxels []int) r3.Vec {
	points := mat.NewDense(len(voxels), 3, nil)
	for i, o := range voxels {
		p := c.anatomy.At(o)
		points.SetRow(i, []float64{p.X, p.Y, p.Z})
	}
	var components stat.PC
	if len(voxels) < 4 || !components.PrincipalComponents(points, nil) {
		return r3.Vec{Z: 1}
	}
	var axes mat.Dense
	components.VectorsTo(&axes)
	return r3.Scale(math.Copysign(1, axes.At(2, 0)), r3.Vec{X: axes.At(0, 0), Y: axes.At(1, 0), Z: axes.At(2, 0)})
}

// alongArch runs from the centre of the mesial neighbour to that of the distal one.
func (c *Cutter) alongArch(number evidence.FDI) r3.Vec {
	mesial := number - 1
	if number.FromMidline() == 1 {
		mesial = number.Twin()
	}
	center := func(neighbour evidence.FDI) r3.Vec {
		if object := c.object(neighbour); object != nil {
			return object.Center
		}
		return c.object(number).Center
	}
	if line := r3.Sub(center(number+1), center(mesial)); line != (r3.Vec{}) {
		return line
	}
	return c.anatomy.Sites[number].Distal
}

// bounds returns the smallest box along some axes that holds the voxels' centres.
func (c *Cutter) bounds(voxels []int, axes [3]r3.Vec) (center r3.Vec, extent [3]float64) {
	for i, axis := range axes {
		low, high := math.Inf(1), math.Inf(-1)
		for _, o := range voxels {
			mm := r3.Dot(c.anatomy.At(o), axis)
			low, high = min(low, mm), max(high, mm)
		}
		center, extent[i] = r3.Add(center, r3.Scale((low+high)/2, axis)), high-low
	}
	return center, extent
}

// box fills a box with a number of voxels.
func box(center r3.Vec, axes [3]r3.Vec, extent [3]float64, size [3]int) volume.Grid {
	g := volume.Grid{Size: size, Origin: center}
	for i, axis := range axes {
		g.Steps[i] = r3.Scale(extent[i]/float64(size[i]), axis)
		g.Origin = r3.Sub(g.Origin, r3.Scale(float64(size[i]-1)/2, g.Steps[i]))
	}
	return g
}
