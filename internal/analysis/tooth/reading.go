// Package tooth reads one tooth in the scan's own voxels, with the tooth network.
package tooth

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume"
	"dentinel/internal/volume/geom"
)

// Part names one of the network's maps.
type Part int

// The parts, in the network's order.
const (
	Whole Part = iota // a natural tooth, with all that has been put into it
	Root              // the tooth below its neck
	Pulp
	Filling
	Crown // an artificial one, on a tooth or an implant
	Post
	RootFilling
	Implant
	Rootless // a pontic, or a tooth of a denture or a scan template

	// The rest are marked anywhere in the crop, and not only at the tooth that it is of.

	Appliance // brackets, bands and wires
	Lesion
	Island  // of dense bone
	Bone    // with its marrow
	Streaks // from metal
	Parts
)

// Reading holds the share of each cell around a tooth that each part fills.
type Reading struct {
	// Grid has cubic cells. Its slices run from the bite toward the apex.
	volume.Grid
	Maps [Parts][]float32
}

// Share interpolates a map. It is zero outside the crop.
func (r *Reading) Share(part Part, p r3.Vec) float64 {
	x, y, z := r.Index(p)
	i, j, k := int(math.Floor(x)), int(math.Floor(y)), int(math.Floor(z))
	if min(i, j, k) < 0 || i+1 >= r.Size[0] || j+1 >= r.Size[1] || k+1 >= r.Size[2] {
		return 0
	}
	between := func(a, b, t float64) float64 { return a + t*(b-a) }
	row := func(j, k int) float64 {
		at := r.Maps[part][r.Offset(i, j, k):]
		return between(float64(at[0]), float64(at[1]), x-float64(i))
	}
	slice := func(k int) float64 { return between(row(j, k), row(j+1, k), y-float64(j)) }
	return between(slice(k), slice(k+1), z-float64(k))
}

// Holds reports whether a point lies in a part.
func (r *Reading) Holds(part Part, p r3.Vec) bool { return r.Share(part, p) > 0.5 }

// level is the share from which a cell counts. What is thinner than a cell never fills half of one.
func (p Part) level() float32 {
	if p == Post || p == RootFilling || p == Appliance {
		return 0.25
	}
	return 0.5
}

// Cells returns those that belong to a part.
func (r *Reading) Cells(part Part) (cells []int) {
	for o, share := range r.Maps[part] {
		if share > part.level() {
			cells = append(cells, o)
		}
	}
	return cells
}

// VolumeOf is in cubic millimetres.
func (r *Reading) VolumeOf(cells []int) float64 {
	return float64(len(cells)) * math.Pow(r3.Norm(r.Steps[0]), 3)
}

// Volume is that of a part, in cubic millimetres.
func (r *Reading) Volume(part Part) float64 { return r.VolumeOf(r.Cells(part)) }

// Mean returns a part's mean share of some cells.
func (r *Reading) Mean(part Part, cells []int) (mean float64) {
	for _, o := range cells {
		mean += float64(r.Maps[part][o]) / float64(len(cells))
	}
	return mean
}

// Pieces splits a part into the groups of cells that touch face to face.
func (r *Reading) Pieces(part Part) [][]int {
	marked := make([]bool, r.Len())
	for _, o := range r.Cells(part) {
		marked[o] = true
	}
	return r.Grid.Pieces(marked)
}

// Surface returns the points between neighbouring cells at which a part ends.
func (r *Reading) Surface(part Part) []r3.Vec { return r.SurfaceOf(part, r.Cells(part)) }

// SurfaceOf is Surface for one of a part's pieces.
func (r *Reading) SurfaceOf(part Part, cells []int) (points []r3.Vec) {
	shares := r.Maps[part]
	for _, o := range cells {
		for next := range r.Neighbours(o) {
			if shares[next] <= part.level() {
				way := float64((shares[o] - part.level()) / (shares[o] - shares[next]))
				points = append(points, geom.Along(r.At(o), r3.Sub(r.At(next), r.At(o)), way))
			}
		}
	}
	return points
}

// Body says whether the crop is of a natural tooth (Whole), an Implant or something Rootless, and gives its volume.
func (r *Reading) Body() (body Part, volume float64) {
	const leastImplant = 40
	whole, implant, rootless := r.Volume(Whole), r.Volume(Implant), r.Volume(Rootless)
	switch {
	// An implant is small beside its crown, which may pass for either of the others.
	case implant > max(leastImplant, 2*r.Volume(Root)):
		return Implant, implant
	case rootless > whole:
		return Rootless, rootless
	}
	return Whole, whole
}

// IsClear reports whether the crop shows little that contradicts its Body.
func (r *Reading) IsClear() bool {
	body, volume := r.Body()
	if body == Whole {
		return 4*(r.Volume(Implant)+r.Volume(Rootless)) < r.Volume(Root)
	}
	return 4*r.Volume(Root) < volume && (body == Implant || 4*r.Volume(Whole) < volume)
}

// certainty is 1 if the network is sure of each cell of the body, and of which cells are root, and 0 if of none.
func (r *Reading) certainty() float64 {
	body, _ := r.Body()
	doubt, cells := float32(0), float32(1)
	for o, share := range r.Maps[body] {
		if share > 0.2 {
			root := r.Maps[Root][o]
			doubt, cells = doubt+2*share*(1-share)+2*root*(1-root), cells+1
		}
	}
	return float64(1 - doubt/cells)
}

// OwnCrown returns the cells of a natural tooth above its neck.
func (r *Reading) OwnCrown() (cells []int) {
	for _, o := range r.Cells(Whole) {
		if 2*r.Maps[Root][o] < r.Maps[Whole][o] {
			cells = append(cells, o)
		}
	}
	return cells
}

// Axis points from the middle of a natural tooth's crown to the middle of its roots, if it has both.
func (r *Reading) Axis() (r3.Vec, bool) {
	const least = 25 // cubic millimetres
	crown, root := r.OwnCrown(), r.Cells(Root)
	if body, _ := r.Body(); body != Whole || r.VolumeOf(crown) < least || r.VolumeOf(root) < least {
		return r3.Vec{}, false
	}
	return r3.Unit(r3.Sub(geom.Mean(r.Points(root)), geom.Mean(r.Points(crown)))), true
}
