package anatomy

import (
	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// Part is what a segmenter takes a voxel for.
type Part uint8

// The parts. Those from UpperTooth on belong to an Object.
const (
	Nothing Part = iota
	LowerBone
	UpperBone
	Condyle
	Canal
	Sinus
	Lesion
	UpperTooth
	LowerTooth
	CrownCap
	Filling
	RootFilling
	PonticBody
	Fixture
	partCount
)

var partNames = map[string]Part{
	"mandible": LowerBone, "maxilla": UpperBone, "condyle": Condyle, "canal": Canal, "sinus": Sinus, "lesion": Lesion,
	"upper_tooth": UpperTooth, "lower_tooth": LowerTooth, "crown": CrownCap, "filling": Filling,
	"root_filling": RootFilling, "pontic": PonticBody, "implant": Fixture,
}

// VoxelVolume is in cubic millimetres.
func (a *Anatomy) VoxelVolume() float64 { return a.Steps[0].X * a.Steps[1].Y * a.Steps[2].Z }

// PartAt returns the part at a point, and whether the point is in the field of view.
func (a *Anatomy) PartAt(p r3.Vec) (part Part, inView bool) {
	o, ok := a.Locate(p)
	if !ok || !a.InView(o) {
		return Nothing, false
	}
	return a.Parts[o], true
}

// InView reports whether the scanner saw a voxel.
func (a *Anatomy) InView(offset int) bool { return !isNaN(a.Image[offset]) }

func isNaN(x float32) bool { return x != x }

// Pieces splits the voxels of the wanted parts into those that touch face to face.
func (a *Anatomy) Pieces(wanted func(Part) bool) [][]int {
	var table [partCount]bool
	for part := range partCount {
		table[part] = wanted(part)
	}
	marked := make([]bool, a.Len())
	for o, part := range a.Parts {
		if table[part] {
			marked[o] = true
		}
	}
	return a.Grid.Pieces(marked)
}

// Centroid is the mean place of some voxels.
func (a *Anatomy) Centroid(voxels []int) r3.Vec { return geom.Mean(a.Points(voxels)) }

// dropIslands erases the pieces of a paired structure that are small beside the largest: bits of
// spine and skull that were taken for jaw, and air cells that were taken for sinus.
func (a *Anatomy) dropIslands(wanted func(Part) bool) {
	const leastShare = 0.12
	pieces, largest := a.Pieces(wanted), 0
	for _, piece := range pieces {
		largest = max(largest, len(piece))
	}
	for _, piece := range pieces {
		if float64(len(piece)) < leastShare*float64(largest) {
			for _, o := range piece {
				a.Parts[o] = Nothing
			}
		}
	}
}

// SideOf says on which side of the arch's midline a point lies.
func (m *Map) SideOf(p r3.Vec) evidence.Side {
	middle := len(m.Arch) / 2
	if r3.Dot(r3.Sub(p, m.Arch[middle]), r3.Sub(m.Arch[middle+40], m.Arch[middle-40])) > 0 {
		return evidence.Left
	}
	return evidence.Right
}

// label writes the parts and the numbered objects in the shared label scheme.
func (a *Anatomy) label() {
	plain := [partCount]uint8{
		LowerBone: Mandible, Condyle: Mandible, UpperBone: Maxilla, Canal: LeftCanal, Sinus: LeftSinus,
	}
	a.Labels = make([]uint8, a.Len())
	for o, part := range a.Parts {
		a.Labels[o] = plain[part]
		if (part == Canal || part == Sinus) && a.SideOf(a.At(o)) == evidence.Right {
			a.Labels[o]++ // each right structure follows its left twin
		}
	}
	for _, object := range a.Loose {
		a.labelObject(object, Unnumbered)
	}
	for number, site := range a.Sites {
		if site.Object != nil {
			a.labelObject(site.Object, uint8(number))
		}
	}
}

func (a *Anatomy) labelObject(object *Object, tooth uint8) {
	label := map[Kind]uint8{Tooth: tooth, Screw: Implant, Dummy: Pontic}[object.Kind]
	for _, o := range object.Voxels {
		a.Labels[o] = label
		if part := a.Parts[o]; object.Kind != Dummy && object.Crowned() && (part == CrownCap || part == PonticBody) {
			a.Labels[o] = Crown
		}
	}
}

// Ball returns the voxels within a radius of a point.
func (m *Map) Ball(center r3.Vec, radius float64) []int {
	var voxels []int
	x, y, z := m.Index(center)
	r := radius / m.Steps[0].X
	for k := max(0, int(z-r)); k <= min(m.Size[2]-1, int(z+r)); k++ {
		for j := max(0, int(y-r)); j <= min(m.Size[1]-1, int(y+r)); j++ {
			for i := max(0, int(x-r)); i <= min(m.Size[0]-1, int(x+r)); i++ {
				if r3.Norm2(r3.Vec{X: float64(i) - x, Y: float64(j) - y, Z: float64(k) - z}) < r*r {
					voxels = append(voxels, m.Offset(i, j, k))
				}
			}
		}
	}
	return voxels
}
