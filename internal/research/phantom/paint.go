package phantom

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/volume"
)

// paint draws the head on a grid of cubic voxels.
func (p *Phantom) paint(grid volume.Grid) *canvas {
	c := &canvas{grid, make([]tissue, grid.Len()), make([]uint8, grid.Len())}
	r := newDice(p.seed, 1)
	p.paintSoftTissue(c, r)
	p.paintSkull(c, r)
	p.paintNeck(c, r)
	p.paintJaws(c)
	for _, j := range p.jaws() {
		for _, s := range slices.Concat(j.sites, j.extras) {
			paintSocket(c, j, s)
		}
	}
	for _, l := range p.lesions {
		paintLesion(c, l)
	}
	for _, j := range p.jaws() {
		for _, s := range slices.Concat(j.sites, j.extras) {
			paintSite(c, j.pose.holding(s.pose), s)
		}
	}
	for _, j := range p.jaws() {
		paintDevices(c, j)
	}
	p.paintCanals(c)
	return c
}

func (p *Phantom) jaws() []*jaw { return []*jaw{p.upper, p.lower} }

func (p *Phantom) paintSoftTissue(c *canvas, r dice) {
	head, plump := p.upper.pose, r.between(0, 5)
	c.fill(head, ellipsoid(vec(0, 78, 45), vec(72, 88, 78)).grown(plump), soft)
	c.fill(p.lower.pose, ellipsoid(vec(0, 48, -10), vec(57, 64, 46)).grown(plump), soft)
	c.fill(p.lower.pose, ellipsoid(vec(0, 12, -24), vec(28, 23, 26)), soft)
	c.fill(head, rod(vec(0, 88, -30), vec(0, 95, -90), 44, 44), soft)
	c.fill(head, ellipsoid(vec(0, -2, 35), vec(15, 20, 20)), soft)

	c.fill(head, ellipsoid(vec(0, 72, -8), vec(r.between(10, 16), r.between(4, 8), 52)).rough(r, 1.2, 22), air)
	for _, side := range sides {
		c.fill(head, ellipsoid(vec(6.5*side, 28, 38), vec(4.5, 44, 15)).rough(r, 2.5, 13), air)
	}
	if r.chance(0.7) {
		c.fill(head, ellipsoid(vec(0, 26, r.between(4, 9)), vec(15, 22, r.between(4, 8))).rough(r, 1, 20), air)
	}
	if gap := head.origin.Z - p.lower.pose.origin.Z; gap > 2 {
		c.fill(head, ellipsoid(vec(0, 16, -gap/2), vec(r.between(20, 33), 27, gap/2+4)).rough(r, 1, 20), air)
	}
	if r.chance(0.5) {
		c.replace(p.lower.pose, ellipsoid(vec(0, 12, -56), vec(32, 26, 4)), air, plastic)
	}
}

func (p *Phantom) paintSkull(c *canvas, r dice) {
	head := p.upper.pose
	vault := ellipsoid(vec(0, 90, 100), vec(66, 84, 56)).rough(r, 2, 35)
	shell := vault
	shell.depth = func(q r3.Vec) float64 { return 2.5 - math.Abs(vault.depth(q)-2.5) }
	c.ossify(head, shell, otherBone)
	c.ossify(head, rod(vec(0, 72, 52), vec(0, 92, 26), 10, 4), otherBone)
	c.ossify(head, ellipsoid(vec(0, 32, 40), vec(1.1, 26, 20)), otherBone)
	for _, side := range sides {
		cheek := vec(44*side, 26, 40)
		c.ossify(head, rod(vec(30*side, 26, 29), cheek, 4, 7.5).rough(r, 0.8, 18), otherBone)
		c.ossify(head, rod(cheek, vec(59*side, 56, 42), 5, 2.5), otherBone)
		c.ossify(head, rod(vec(59*side, 56, 42), vec(54*side, 80, 44), 2.5, 3.5), otherBone)
		c.ossify(head, rod(cheek, vec(48*side, 22, 72), 5, 3.5), otherBone)
		c.ossify(head, rod(vec(13*side, 10, 24), vec(8*side, 6, 62), 3, 2.5), otherBone)
		c.ossify(head, ellipsoid(vec(20*side, 63, 30), vec(1.5, 7, 17)), otherBone)
		c.ossify(head, ellipsoid(vec(14*side, 61, 30), vec(1.3, 5, 16)), otherBone)
		c.ossify(head, ellipsoid(vec(42*side, 108, 36), vec(18, 12, 13)).rough(r, 2, 14), otherBone)
	}
}

func (p *Phantom) paintNeck(c *canvas, r dice) {
	head, front := p.upper.pose, r.normal(92, 2)
	for z := 8.0; z > -90; z -= 17 {
		c.ossify(head, ellipsoid(vec(0, front, z), vec(12, 8.5, 8)).rough(r, 0.8, 15), otherBone)
		for _, side := range sides {
			wing := vec(19*side, front+10, z)
			c.ossify(head, rod(vec(8*side, front+2, z), wing, 3, 5), otherBone)
			c.ossify(head, rod(wing, vec(0, front+28, z-4), 4, 3), otherBone)
		}
	}
	hyoid := vec(0, r.normal(47, 3), r.normal(-50, 3))
	for _, side := range sides {
		bend := r3.Add(hyoid, vec(12*side, 5, 1))
		c.ossify(head, union(rod(hyoid, bend, 3.5, 2.5), rod(bend, r3.Add(hyoid, vec(20*side, 30, 7)), 2.2, 1.6)), otherBone)
	}
}

func (p *Phantom) paintJaws(c *canvas) {
	for _, j := range p.jaws() {
		c.replace(j.pose, j.solid().grown(2), air, soft)
		c.ossify(j.pose, j.solid(), j.bone())
	}
	head := p.upper.pose
	c.ossify(head, solid{vec(-24, 8, 10), vec(24, 54, 26), func(q r3.Vec) float64 {
		roof := 20 - 0.012*q.X*q.X - 0.02*math.Pow(max(0, 24-q.Y), 2)
		return min(q.Z-roof, 23.5-q.Z, 52-q.Y, -p.upper.arch.buccal.at(q.X, q.Y)-4)
	}}, maxilla)
	for i, s := range p.sinuses {
		c.ossify(head, s.grown(1.1), maxilla)
		c.visit(head, s.solid, func(o int, q r3.Vec, _ float64) {
			if c.tissues[o] = sinusAir; q.Z < s.floor+s.lining {
				c.tissues[o] = mucosa
			}
		})
		c.ossify(p.lower.pose, p.lower.condyle(sides[i]), condyle)
	}
}

func (j *jaw) bone() tissue {
	if j.upper {
		return maxilla
	}
	return mandible
}

// socketRim is how far below a tooth's own crest its socket begins, where the jaw itself is lower.
const socketRim = 2

// paintSocket wraps a root in bone, and lines that with lamina dura and ligament.
func paintSocket(c *canvas, j *jaw, s *site) {
	if !s.kind.natural() {
		return
	}
	frame := j.pose.holding(s.pose)
	c.visit(frame, s.solid().grown(1.2), func(o int, q r3.Vec, depth float64) {
		t := c.tissues[o]
		if !t.jawBone() {
			if s.pose.outward(q).Z*j.rootward() < s.crest+socketRim || t == ligament || t == lamina {
				return
			}
			c.tissues[o] = j.bone()
		}
		space := 0.3
		if s.kind == impacted && q.Z < s.form.crown {
			space = 0.8
		}
		if away := 1.2 - depth; away < space {
			c.tissues[o], c.owners[o] = ligament, s.label()
		} else if away < space+0.4 && t.layer() > 2 {
			c.tissues[o], c.owners[o] = lamina, s.label()
		}
	})
}

func (s *site) label() uint8 { return cmp.Or(uint8(s.number), anatomy.Unnumbered) }

func paintLesion(c *canvas, l lesion) {
	if !l.sclerotic {
		c.visit(l.jaw.pose, ball(l.center, l.radius+0.8), func(o int, _ r3.Vec, _ float64) {
			if c.tissues[o] == sinusAir {
				c.tissues[o] = maxilla
			}
		})
	}
	c.visit(l.jaw.pose, ball(l.center, l.radius), func(o int, _ r3.Vec, _ float64) {
		switch t := c.tissues[o]; {
		case !t.jawBone() && t != ligament && t != lamina:
		case l.sclerotic:
			c.tissues[o] = l.jaw.bone()
		default:
			c.tissues[o] = granuloma
		}
	})
}

func paintSite(c *canvas, frame pose, s *site) {
	own := func(shape solid, t tissue) {
		c.visit(frame, shape, func(o int, _ r3.Vec, _ float64) { c.tissues[o], c.owners[o] = t, s.label() })
	}
	switch s.kind {
	case erupted, impacted, remnant:
		c.visit(frame, s.solid(), func(o int, q r3.Vec, depth float64) {
			c.tissues[o], c.owners[o] = s.tissueAt(q, depth), s.label()
		})
	case pontic:
		own(s.prosthesis(), ponticBody)
	case implant:
		own(s.fixture(), titanium)
		if s.crowned {
			own(rod(r3.Vec{Z: 5}, r3.Vec{Z: s.platform()}, 2.6, 1.6), crown)
			own(s.prosthesis(), crown)
		}
	case gap:
	}
}
