package anatomy

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/list"
	"dentinel/internal/analysis/model"
	"dentinel/internal/volume"
	"dentinel/internal/volume/geom"
)

// glanceSide is that of a cube which holds the arches, the floors of the sinuses and the canals, in millimetres.
const glanceSide = 67

// A glance sums up what the segmenter makes of the cube around a mouth. Volumes are in cubic millimetres.
type glance struct {
	// fit is the volume of teeth and jaw, weighted by the square of the chance of each voxel's likeliest position.
	fit float64
	// sureness is the mean of that chance over the teeth.
	sureness    float64
	bone, canal float64
	// sinus is the volume that lies above the teeth, less that below them.
	sinus float64
	// hasArch reports whether the teeth or ridges form an arch. It takes a while.
	hasArch func() bool
}

// glance runs the segmenter on one cube of the image, as it would lie if the scan's coordinates had some axes.
func (a *Anatomy) glance(bundle *model.Bundle, center r3.Vec, axes volume.Axes) (glance, error) {
	step, stride := a.Steps[0].X, bundle.Segmenter.Stride
	side := stride * ceil(min(int(glanceSide/step), slices.Max(a.Size[:])), stride)
	// The cube's voxels are the image's own, so each way of turning it shows the same ones.
	var corner [3]float64
	x, y, z := a.Index(center)
	for axis, at := range []float64{x, y, z} {
		spare := float64(a.Size[axis] - side)
		corner[axis] = min(max(math.Round(at)-float64(side/2), min(spare, 0)), max(spare, 0))
	}
	half := float64(side-1) / 2
	center = axes.Place(a.Point(corner[0]+half, corner[1]+half, corner[2]+half))
	cube := &Anatomy{Grey: a.Grey}
	cube.Grid = volume.Aligned([3]int{side, side, side}, geom.Along(center, r3.Vec{X: 1, Y: 1, Z: 1}, -step*half), step)
	cube.Image = slices.Repeat([]float32{float32(math.NaN())}, cube.Len())
	turned := a.Under(axes)
	for o := range cube.Image {
		if from, ok := turned.Locate(cube.At(o)); ok {
			cube.Image[o] = a.Image[from]
		}
	}
	cells, whole := cube.newCells(), span{size: side, keepTo: side}
	err := cube.segmentWindow(bundle, cells, [3]span{whole, whole, whole}, false)
	return cube.sumUp(cells, center), err
}

// sumUp gives the glance of what has been segmented around a point.
func (a *Anatomy) sumUp(c *cellMap, center r3.Vec) (g glance) {
	var teeth, toothHeights float64
	var sinusHeights []float64
	for o, part := range a.Parts {
		if part == Nothing {
			continue
		}
		d := r3.Sub(a.At(o), center)
		if max(math.Abs(d.X), math.Abs(d.Y), math.Abs(d.Z)) > glanceSide/2.0 {
			continue
		}
		chance := float64(slices.Max(c.cells[a.cellOf(c, o)].Position[1:]))
		switch {
		case part >= UpperTooth:
			teeth, toothHeights, g.sureness, g.fit = teeth+1, toothHeights+d.Z, g.sureness+chance, g.fit+chance*chance
		case part == LowerBone, part == UpperBone:
			g.bone, g.fit = g.bone+1, g.fit+chance*chance
		case part == Canal:
			g.canal++
		case part == Sinus:
			sinusHeights = append(sinusHeights, d.Z)
		}
	}
	teeth = max(teeth, 1)
	for _, height := range sinusHeights {
		g.sinus += math.Copysign(1, height-toothHeights/teeth)
	}
	voxel := a.VoxelVolume()
	return glance{g.fit * voxel, g.sureness / teeth, g.bone * voxel, g.canal * voxel, g.sinus * voxel, func() bool {
		seen := a.sight(c)
		for i, j := range jaws {
			own := list.Filter(seen.objects, func(o *Object) bool { return o.Upper == j.upper })
			if j.roughArch(own, seen.ridges[i]) != nil {
				return true
			}
		}
		return false
	}}
}

// leastFit is about that of three teeth in their bone.
const leastFit = 3000

// showsJaws holds for enough of an arch, whichever way up it lies.
func (g glance) showsJaws() bool { return g.fit > leastFit && g.hasArch() }

// isSure holds for teeth that the segmenter knows at once, which it does only in an arch that opens backward.
func (g glance) isSure() bool { return g.fit > leastFit && g.sureness > 0.9 }
