// Package volume holds voxels in patient space: DICOM's LPS, in millimetres.
package volume

import "gonum.org/v1/gonum/spatial/r3"

// Grid places a block of voxels in patient space. The first index runs fastest in memory.
type Grid struct {
	Size   [3]int
	Origin r3.Vec    // centre of the first voxel
	Steps  [3]r3.Vec // from one voxel to the next along each index; they need not be orthogonal
}

// Aligned returns a grid of cubic voxels whose indices grow along x, y and z.
func Aligned(size [3]int, origin r3.Vec, spacing float64) Grid {
	return Grid{size, origin, [3]r3.Vec{{X: spacing}, {Y: spacing}, {Z: spacing}}}
}

// Len is the number of voxels.
func (g Grid) Len() int { return g.Size[0] * g.Size[1] * g.Size[2] }

// Offset is the place of a voxel in memory.
func (g Grid) Offset(i, j, k int) int { return i + g.Size[0]*(j+g.Size[1]*k) }

// Point converts a continuous index to patient space.
func (g Grid) Point(i, j, k float64) r3.Vec {
	return r3.Add(r3.Add(g.Origin, r3.Scale(i, g.Steps[0])), r3.Add(r3.Scale(j, g.Steps[1]), r3.Scale(k, g.Steps[2])))
}

// Index converts a point in patient space to a continuous index.
func (g Grid) Index(p r3.Vec) (i, j, k float64) {
	a, b, c := g.Steps[0], g.Steps[1], g.Steps[2]
	d := r3.Scale(1/r3.Dot(a, r3.Cross(b, c)), r3.Sub(p, g.Origin))
	return r3.Dot(d, r3.Cross(b, c)), r3.Dot(d, r3.Cross(c, a)), r3.Dot(d, r3.Cross(a, b))
}

// Spacing is the distance between neighbouring voxels along each index.
func (g Grid) Spacing() [3]float64 {
	return [3]float64{r3.Norm(g.Steps[0]), r3.Norm(g.Steps[1]), r3.Norm(g.Steps[2])}
}

// Volume is a scan's grey values. They grow with density, and are not Hounsfield units.
type Volume struct {
	Grid
	Voxels []int16
}
