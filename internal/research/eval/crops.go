package eval

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

// A Crop is a smaller field of view: an upright cylinder.
type Crop struct {
	Name           string
	center         r3.Vec
	radius, height float64
}

// Crops returns the small fields that scanners offer, placed on an arch like anatomy.Map's.
func Crops(arch []r3.Vec) []Crop {
	at := func(along int, up float64) r3.Vec { return r3.Add(arch[len(arch)/2+along], r3.Vec{Z: up}) }
	middle := r3.Scale(0.5, r3.Add(at(-40, 0), at(40, 0)))
	return []Crop{
		{"mandible", r3.Add(middle, r3.Vec{Z: -19}), 45, 50}, {"maxilla", r3.Add(middle, r3.Vec{Z: 19}), 45, 50},
		{"lower left", at(42, -14), 25, 45}, {"upper right", at(-42, 14), 25, 45},
		{"front", r3.Add(at(0, 0), r3.Vec{Y: 8}), 22, 55},
	}
}

// Apply cuts the field out of an axial scan, and pads it as a scanner does.
func (c Crop) Apply(scan *volume.Volume) *volume.Volume {
	half := r3.Vec{X: c.radius, Y: c.radius, Z: c.height / 2}
	x0, y0, z0 := scan.Index(r3.Sub(c.center, half))
	x1, y1, z1 := scan.Index(r3.Add(c.center, half))
	out := &volume.Volume{Grid: scan.Grid}
	var first [3]int
	for axis, ends := range [3][2]float64{{x0, x1}, {y0, y1}, {z0, z1}} {
		first[axis] = min(max(int(min(ends[0], ends[1])), 0), scan.Size[axis]-1)
		out.Size[axis] = max(min(int(max(ends[0], ends[1])), scan.Size[axis])-first[axis], 1)
	}
	out.Origin = scan.Point(float64(first[0]), float64(first[1]), float64(first[2]))
	out.Voxels = slices.Repeat([]int16{slices.Min(scan.Voxels)}, out.Len())
	for o := range out.Voxels {
		if p := out.At(o); math.Hypot(p.X-c.center.X, p.Y-c.center.Y) < c.radius {
			source, _ := scan.Locate(p)
			out.Voxels[o] = scan.Voxels[source]
		}
	}
	return out
}

// Contradictions compares a cropped scan's record with the whole scan's. It returns the positions
// that both assess, and those of them on which they disagree.
func Contradictions(whole, cropped evidence.Record) (assessed int, differing []evidence.FDI) {
	for _, number := range evidence.Positions() {
		was, is := whole.Teeth[number], cropped.Teeth[number]
		if was.State == evidence.NotAssessed || is.State == evidence.NotAssessed {
			continue
		}
		if assessed++; was.State != is.State ||
			is.Center != nil && nearestInArch(whole, number.Upper(), *is.Center) != number {
			differing = append(differing, number)
		}
	}
	return assessed, differing
}
