package phantom

import (
	"slices"

	"gonum.org/v1/gonum/spatial/r3"
)

// addDevices gives some patients posts, fixed braces or a scan template. It changes nothing else in a patient.
func (p *Phantom) addDevices(r dice) {
	sites := slices.Concat(p.upper.sites, p.lower.sites)
	hasProsthesis := slices.ContainsFunc(sites, func(s *site) bool { return s.kind == implant || s.kind == pontic })
	posts := r.chance(0.5)
	braces := r.chance(0.3) && !hasProsthesis && !p.periodontal
	template := r.chance(0.12) && !braces
	for _, s := range sites {
		s.post = posts && s.kind == erupted && s.rootFilled && r.chance(0.4)
		s.bracket = braces && s.kind == erupted && s.number.FromMidline() <= 6
		s.template = template && s.kind == gap && !s.number.ThirdMolar()
	}
}

// inPost reports whether a place in a tooth lies in its post, which fills the upper half of one root canal.
func (f form) inPost(q r3.Vec) bool {
	t := (q.Z - f.crown) / (f.length - f.crown)
	center := f.postCenter(clamp(t, 0, 1))
	return q.Z > f.crown-3 && t < 0.55 && length(q.X-center.X, q.Y-center.Y, 0) < mix(1, 0.6, clamp(t/0.55, 0, 1))
}

func (f form) postCenter(t float64) r3.Vec { return f.rootCenter(f.roots[len(f.roots)-1], t) }

// bracketPlace is just outside the middle of the crown's buccal face.
func (f form) bracketPlace() r3.Vec {
	q := r3.Vec{Z: f.crown / 2}
	for f.crownDepth(q) > 0 {
		q.Y += 0.1
	}
	return r3.Add(q, r3.Vec{Y: 0.6})
}

// paintDevices draws a jaw's brackets with their wire, and its template's teeth. They give way to teeth and bone.
func paintDevices(c *canvas, j *jaw) {
	lay := func(frame pose, shape solid, t tissue, owner uint8) {
		c.visit(frame, shape, func(o int, _ r3.Vec, _ float64) {
			if c.tissues[o] == air || c.tissues[o] == soft && c.owners[o] == 0 {
				c.tissues[o], c.owners[o] = t, owner
			}
		})
	}
	var wire []r3.Vec
	for _, s := range j.sites {
		frame := j.pose.holding(s.pose)
		if s.template {
			lay(frame, s.prosthesis(), templateTooth, s.label())
		}
		if s.bracket {
			at := s.form.bracketPlace()
			lay(frame, ellipsoid(at, vec(1.7, 1.1, 1.6)), steel, 0)
			wire = append(wire, s.pose.outward(r3.Add(at, r3.Vec{Y: 0.5})))
		}
	}
	for i := 1; i < len(wire); i++ {
		lay(j.pose, rod(wire[i-1], wire[i], 0.35, 0.35), steel, 0)
	}
}
