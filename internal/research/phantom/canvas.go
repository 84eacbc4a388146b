package phantom

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume"
)

// A tissue is what a voxel is made of.
type tissue uint8

const (
	air tissue = iota
	soft
	sinusAir
	mucosa
	nerve
	canalWall
	ligament
	lamina
	enamel
	dentine
	pulp
	rootFilling
	amalgam
	composite
	crown
	ponticBody
	titanium
	granuloma
	plastic
	post
	steel
	templateTooth
	firstBone
)

// Each bone has a tissue for each half millimetre below its surface.
const (
	layers      = 12
	mandible    = firstBone
	maxilla     = mandible + layers
	condyle     = maxilla + layers
	otherBone   = condyle + layers
	tissueCount = otherBone + layers
)

func (t tissue) bone() tissue { return t - t.layer() }

func (t tissue) layer() tissue {
	if t < firstBone {
		return 0
	}
	return (t - firstBone) % layers
}

func (t tissue) jawBone() bool { return t >= mandible && t < condyle }

// A canvas is a grid of cubic voxels that solids are painted on, each over the last.
type canvas struct {
	volume.Grid
	tissues []tissue
	owners  []uint8 // the label of the tooth or position to which a voxel belongs
}

// visit calls f for each voxel inside a solid.
func (c *canvas) visit(frame pose, s solid, f func(offset int, q r3.Vec, depth float64)) {
	low, high := c.box(frame, s)
	spacing := c.Steps[0].X
	step := r3.Sub(frame.inward(c.Steps[0]), frame.inward(r3.Vec{}))
	for k := low[2]; k < high[2]; k++ {
		for j := low[1]; j < high[1]; j++ {
			start, row := frame.inward(c.Point(0, float64(j), float64(k))), c.Offset(0, j, k)
			for i := low[0]; i < high[0]; i++ {
				q := r3.Add(start, r3.Scale(float64(i), step))
				if depth := s.depth(q); depth > 0 {
					f(row+i, q, depth)
				} else {
					// Half the distance is safe to skip, although depths are inexact.
					i += int(min(-depth, 10) / 2 / spacing)
				}
			}
		}
	}
}

func (c *canvas) box(frame pose, s solid) (low, high [3]int) {
	low = c.Size
	for _, x := range []float64{s.low.X, s.high.X} {
		for _, y := range []float64{s.low.Y, s.high.Y} {
			for _, z := range []float64{s.low.Z, s.high.Z} {
				i, j, k := c.Index(frame.outward(vec(x, y, z)))
				for axis, at := range []float64{i, j, k} {
					low[axis] = max(0, min(low[axis], int(math.Floor(at))))
					high[axis] = min(c.Size[axis], max(high[axis], int(at)+2))
				}
			}
		}
	}
	return low, high
}

func (c *canvas) fill(frame pose, s solid, t tissue) {
	c.visit(frame, s, func(o int, _ r3.Vec, _ float64) { c.tissues[o] = t })
}

// replace paints only over the tissue old.
func (c *canvas) replace(frame pose, s solid, old, t tissue) {
	c.visit(frame, s, func(o int, _ r3.Vec, _ float64) {
		if c.tissues[o] == old {
			c.tissues[o] = t
		}
	})
}

// ossify adds to a bone. Where two of its parts overlap, neither has a cortex.
func (c *canvas) ossify(frame pose, s solid, bone tissue) {
	c.visit(frame, s, func(o int, _ r3.Vec, depth float64) {
		t := bone + tissue(min(depth*2, layers-1))
		if c.tissues[o].bone() != bone || c.tissues[o] < t {
			c.tissues[o] = t
		}
	})
}
