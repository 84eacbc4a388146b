package phantom

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// A form is the shape of a tooth, in its site's frame.
type form struct {
	length, thickness, width, crown float64
	position                        int      // from 0
	roots                           []r3.Vec // where each apex lies across the tooth, as a share of its half sizes
	girth                           r3.Vec   // of each root, likewise
	bend                            float64  // how far the apices curve distally
}

// Mean adult length, buccolingual thickness, mesiodistal width and crown height, in millimetres.
var (
	upperSizes = [8][4]float64{
		{23.5, 7.2, 8.6, 10.5}, {22, 6.4, 6.7, 9.2}, {26.5, 8.2, 7.7, 10}, {21.5, 9.2, 7.1, 8.2},
		{21.5, 9.2, 6.8, 7.6}, {20.5, 11.3, 10.3, 7.2}, {20, 11.2, 9.7, 7}, {18, 10.6, 8.9, 6.5},
	}
	lowerSizes = [8][4]float64{
		{21, 5.9, 5.3, 8.8}, {22.5, 6.3, 5.9, 9.3}, {25.5, 7.6, 6.8, 10.5}, {22, 7.8, 7, 8.3},
		{22.3, 8.4, 7.2, 7.8}, {21.2, 10.5, 11.1, 7.3}, {20, 10.2, 10.7, 7}, {18, 9.9, 10.5, 7},
	}
)

func newForm(r dice, upper bool, position int, scale float64) form {
	size := lowerSizes[position]
	if upper {
		size = upperSizes[position]
	}
	for i := range size {
		size[i] *= scale * r.normal(1, 0.03)
	}
	f := form{
		length: size[0], thickness: size[1], width: size[2], crown: size[3], position: position,
		roots: []r3.Vec{{}}, girth: vec(0.72, 0.88, 0), bend: r.between(0, 1.8),
	}
	spread := r.between(0.75, 1.1) * [8]float64{5: 1, 6: 0.7, 7: 0.4}[position]
	switch {
	case f.molar() && upper:
		f.roots = []r3.Vec{vec(-0.6*spread, 0.6*spread, 0), vec(0.55*spread, 0.55*spread, 0), vec(0, -0.95*spread, 0)}
		f.girth = vec(0.46, 0.5, 0)
	case f.molar():
		f.roots, f.girth = []r3.Vec{{X: -0.62 * spread}, {X: 0.62 * spread}}, vec(0.42, 0.82, 0)
	case upper && position == 3 && r.chance(0.6):
		f.roots, f.girth = []r3.Vec{{Y: -0.5}, {Y: 0.5}}, vec(0.66, 0.5, 0)
	}
	return f
}

func (f form) molar() bool { return f.position >= 5 }

// The crown's half sizes from the biting surface (0) to the neck (1), as shares of the greatest.
var (
	crownWidth     = curve{{0, 0.85}, {0.3, 1}, {1, 0.76}}
	bladeThickness = curve{{0, 0.22}, {0.45, 0.62}, {0.8, 1}, {1, 0.92}}
	cuspThickness  = curve{{0, 0.7}, {0.3, 0.92}, {0.6, 1}, {1, 0.88}}
)

func (f form) solid() solid {
	return solid{vec(-8, -9, -1), vec(9, 9, f.length+1), func(q r3.Vec) float64 {
		if q.Z < f.crown {
			return f.crownDepth(q)
		}
		depth, _ := f.rootDepth(q)
		return depth
	}}
}

func (f form) crownDepth(q r3.Vec) float64 {
	t := q.Z / f.crown
	a, b, squareness := f.width/2*crownWidth.at(t), f.thickness/2*cuspThickness.at(t), 0.25
	x, y := math.Abs(q.X)/f.width*2, math.Abs(q.Y)/f.thickness*2
	var surface float64
	switch {
	case f.position < 2:
		b, surface = f.thickness/2*bladeThickness.at(t), 0.5*x*x
	case f.position == 2:
		b, surface = f.thickness/2*(0.15+0.85*bladeThickness.at(t)), 2.6*x
	case f.molar():
		squareness, surface = 0.6, 2.4*math.Abs(y-0.55)+1.2*math.Abs(x-0.5)
	default:
		surface = 3*math.Abs(y-0.55) + 1.5*x*x
	}
	u, v := q.X*q.X/(a*a), q.Y*q.Y/(b*b)
	radius := math.Sqrt(mix(u+v, math.Sqrt(u*u+v*v), squareness*1.3))
	return min((1-radius)*min(a, b), q.Z-surface)
}

// rootDepth also returns the distance to the nearest root's canal.
func (f form) rootDepth(q r3.Vec) (depth, toCanal float64) {
	t := clamp((q.Z-f.crown)/(f.length-f.crown), 0, 1)
	taper := mix(1, 0.3, t*math.Sqrt(t))
	a, b := f.girth.X*f.width/2*taper, f.girth.Y*f.thickness/2*taper
	depth, toCanal = math.Inf(-1), math.Inf(1)
	if len(f.roots) > 1 {
		depth = f.crownDepth(vec(q.X, q.Y, f.crown)) - 1.2*max(0, q.Z-f.crown-2)
	}
	for _, root := range f.roots {
		center := f.rootCenter(root, t)
		x, y := q.X-center.X, q.Y-center.Y
		depth = max(depth, (1-length(x/a, y/b, 0))*min(a, b))
		toCanal = min(toCanal, length(x, y*min(1, a/b), 0))
	}
	return min(depth, f.length-q.Z), toCanal
}

func (f form) rootCenter(root r3.Vec, t float64) r3.Vec {
	out := mix(0.55, 1, math.Sqrt(t))
	return vec(root.X*f.width/2*out+f.bend*t*t, root.Y*f.thickness/2*out, mix(f.crown, f.length, t))
}

func (f form) apex() r3.Vec { return f.rootCenter(f.roots[0], 1) }

// solid is the natural tooth, or what is left of it.
func (s *site) solid() solid {
	tooth := s.form.solid()
	if s.kind == remnant {
		whole := tooth.depth
		tooth.depth = func(q r3.Vec) float64 { return min(whole(q), q.Z-s.form.crown-1.5) }
	}
	return tooth
}

// tissueAt says what a natural tooth is made of at a place inside it.
func (s *site) tissueAt(q r3.Vec, depth float64) tissue {
	f := s.form
	switch {
	case s.crowned && q.Z < f.crown && (depth < 1.5 || q.Z < 3):
		return crown
	case s.post && depth > 0.4 && f.inPost(q):
		return post
	case s.filled && length(q.X/(0.33*f.width), q.Y/(0.24*f.thickness), (q.Z-2.5)/2.6) < 1:
		return pick(newDice(uint64(s.number), math.Float64bits(s.along)), amalgam, composite)
	case s.decayed && length(q.X-f.width/2+0.8, q.Y, q.Z-0.5*f.crown) < 2.3:
		return soft
	case s.fractured && q.Z > f.crown && math.Abs(q.Z-f.crown-5-q.Y) < 0.4:
		return ligament
	case f.inPulp(q, depth) && s.rootFilled:
		return rootFilling
	case f.inPulp(q, depth):
		return pulp
	case depth < min(f.crown-q.Z, 4)*mix(0.22, 0.42, float64(f.position)/7):
		return enamel
	}
	return dentine
}

// canalEnd is how far short of the apex a root canal, and so its filling, ends.
const canalEnd = 0.4

func (f form) inPulp(q r3.Vec, depth float64) bool {
	if length(q.X/(0.17*f.width), q.Y/(0.2*f.thickness), (q.Z-f.crown)/2.2) < 1 {
		return true
	}
	if q.Z < f.crown || depth < canalEnd {
		return false
	}
	_, toCanal := f.rootDepth(q)
	return toCanal < mix(0.75, 0.35, (q.Z-f.crown)/(f.length-f.crown))
}

// fixture is the implant's screw. Its top is level with the bone.
func (s *site) fixture() solid {
	top, radius := s.platform(), s.screw.diameter/2
	return solid{vec(-radius, -radius, top), vec(radius, radius, top+s.screw.length), func(q r3.Vec) float64 {
		left := top + s.screw.length - q.Z
		return min(radius*min(1, 0.7+0.1*left)-length(q.X, q.Y, 0), q.Z-top, left)
	}}
}

func (s *site) platform() float64 { return s.crest/math.Abs(s.pose.axes[2].Z) - 0.3 }

// prosthesis is a crown with no tooth inside, joined to its neighbours if it is a pontic.
func (s *site) prosthesis() solid {
	cap := solid{vec(-8, -8, -1), vec(8, 8, s.form.crown), func(q r3.Vec) float64 {
		return min(s.form.crownDepth(q), s.form.crown-q.Z)
	}}
	if s.kind == pontic {
		return union(cap, rod(vec(-s.form.width/2, 0, 3.5), vec(s.form.width/2, 0, 3.5), 1.4, 1.4))
	}
	return cap
}
