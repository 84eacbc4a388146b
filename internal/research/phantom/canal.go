package phantom

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// A canal is the path of one inferior alveolar nerve from the mental foramen back, within the mandible's frame.
type canal struct {
	path    []r3.Vec
	radius  float64
	lingual bool
	molars  r3.Vec // where it passes under the molars
}

// newCanal draws the course from one random source, and its details from another.
func newCanal(r, finer dice, j *jaw, side float64) canal {
	c := canal{radius: r.between(1.2, 1.6), lingual: r.chance(0.8)}
	course := r.between(0.15, 0.3)
	low := r.normal(0, 1.2)
	depth := curve{
		{26, 26.5}, {31, 27.5 + low/2}, {42, 27.5 + low}, {52, 25.5 + low}, {60, 22 + 1.5*low}, {70, 14 + low},
		{78, 6}, {83, -2},
	}
	depthAt := func(s float64) float64 { return (depth.at(s-2) + depth.at(s+2)) / 2 * j.height }
	if c.lingual {
		course = -course
		if finer.chance(0.7) {
			const cortex = 1.9
			course = min(course, (cortex+c.radius)/j.thickness.at(side*50, depthAt(50))-1)
		}
	}
	// The nerve runs forward past its foramen, and then turns back, up and out.
	loop := finer.between(0, 3)
	c.path = []r3.Vec{j.middle(side*26, 23.5*j.height, 1), j.middle(side*(26-loop*0.7), 25*j.height, 0.55)}
	buccal := curve{{23, 0.15}, {31, 0.05}, {38, course}, {70, course}, {78, -0.3}, {83, -0.9}}
	for s := 26.5 - loop; s <= 83; s += 1.5 {
		c.path = append(c.path, j.middle(side*s, depthAt(s), buccal.at(s)))
	}
	c.molars = j.middle(side*50, depthAt(50), course)
	return c
}

func (c canal) pieces() []solid {
	var rods []solid
	for i := 1; i < len(c.path); i++ {
		rods = append(rods, rod(c.path[i-1], c.path[i], c.radius, c.radius))
	}
	return rods
}

// centerlines returns the canals as a record holds them, as far as a view shows them.
func (p *Phantom) centerlines(sees func(r3.Vec) bool) map[evidence.Side][]evidence.CanalPoint {
	lines := map[evidence.Side][]evidence.CanalPoint{}
	for i, side := range []evidence.Side{evidence.Right, evidence.Left} {
		for _, q := range geom.Resample(p.canals[i].path, 1) {
			if at := p.lower.pose.outward(q); sees(at) {
				lines[side] = append(lines[side], evidence.CanalPoint{
					At: *point(at), Radius: p.canals[i].radius, Seen: p.showsCanal(q),
				})
			}
		}
	}
	return lines
}

// showsCanal reports whether the canal is drawn at a place in the mandible's frame.
func (p *Phantom) showsCanal(q r3.Vec) bool {
	along := p.lower.arch.along.at(q.X, q.Y)
	return along < p.erased[0] || along >= p.erased[1]
}

// paintCanals comes last but spares teeth, so a root may touch a canal and is never cut by it.
// The wall is thin, and here and there its roof is missing.
func (p *Phantom) paintCanals(c *canvas) {
	const wall = 0.4
	for _, canal := range p.canals {
		for i, piece := range canal.pieces() {
			roofless := math.Sin(float64(i)*0.9+float64(p.seed%7)) > 0.5
			c.visit(p.lower.pose, piece.grown(wall), func(o int, q r3.Vec, depth float64) {
				switch t := c.tissues[o]; {
				case !p.showsCanal(q):
				case depth > wall && (t.jawBone() || t == canalWall || t == lamina || t == ligament || t == granuloma):
					c.tissues[o] = nerve
				case t.jawBone() && t.layer() > 3 && (!roofless || q.Z < canal.path[i].Z+canal.radius/2):
					c.tissues[o] = canalWall
				}
			})
		}
	}
}
