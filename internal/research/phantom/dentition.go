package phantom

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/pipeline/evidence"
)

// healthyRecession is the most that sound bone lies below its usual level, in millimetres.
const healthyRecession = 1.0

// A history is what holds for all of a patient's teeth.
type history struct {
	disease   float64 // 0 for a sound mouth, else 1
	loss      float64 // chance that an average tooth is gone
	work      float64 // scales the chance of fillings and crowns
	implants  float64 // chance that a lost tooth was replaced by one
	recession float64
	size      float64
	third     kind
	traits    []Trait
}

func newHistory(r dice, traits []Trait) history {
	h := history{size: r.normal(1, 0.03), third: gap, traits: traits}
	if len(traits) > 0 {
		return h
	}
	h.disease = 1
	h.loss = pick(r, 0, 0, 0.04, 0.04, 0.08, 0.08, 0.12, 0.2, 0.35)
	h.work = r.between(0, 2)
	h.implants = pick(r, 0, 0, 0, 0.5)
	h.third = pick(r, gap, gap, gap, erupted, erupted, impacted)
	h.recession = r.between(0, healthyRecession)
	if r.chance(0.33) {
		h.recession = r.between(3, 5.5)
	}
	return h
}

// A kind says what occupies a position, such as a tooth or an implant.
type kind int

const (
	gap kind = iota
	erupted
	impacted
	remnant
	implant
	pontic
)

func (k kind) natural() bool { return k == erupted || k == impacted || k == remnant }

// A site is one position of an arch.
type site struct {
	number evidence.FDI // 0 for a primary or extra tooth
	kind   kind
	form   form
	pose   pose    // within the jaw: x distal, y buccal, z apical, from the biting surface
	along  float64 // its place on the arch
	socket r3.Vec  // within the jaw, the middle of the root of an upright tooth
	crest  float64 // distance from the plane of the bite to the bone

	crowned, filled, rootFilled, decayed, fractured bool
	primary, post, bracket, template                bool
	bridge                                          []*site // all of the bridge that it is part of
	screw                                           struct{ length, diameter float64 }
}

var (
	lossOdds = [8]float64{0.3, 0.4, 0.2, 0.8, 1.2, 1.9, 1.5, 1.5}
	// How far each root leans to the tongue, in radians.
	upperLean = [8]float64{0.5, 0.45, 0.3, 0.1, 0.08, 0.08, 0.12, 0.15}
	lowerLean = [8]float64{0.3, 0.27, 0.18, 0, -0.1, -0.2, -0.27, -0.3}
)

// newSites lays out an arch from the patient's right to the left.
func newSites(r dice, h history, j *jaw) []*site {
	if r.chance(0.03 * h.disease) {
		h.loss, h.implants = 9, h.implants/2
	}
	right, left := newQuadrant(r, h, j, -1), newQuadrant(r, h, j, 1)
	slices.Reverse(right)
	sites := append(right, left...)
	addBridges(r, h, sites)
	return sites
}

func newQuadrant(r dice, h history, j *jaw, side float64) []*site {
	var kinds [9]kind
	for i := range 8 {
		kinds[i] = drawKind(r, h, i)
	}
	quadrant := map[[2]bool]int{
		{true, false}: 10, {true, true}: 20, {false, true}: 30, {false, false}: 40,
	}[[2]bool{j.upper, side > 0}]
	atrophy := pick(r, r.between(0.5, 3), r.between(3, 7))
	if h.loss > 1 {
		atrophy += r.between(1, 5)
	}
	var sites []*site
	var reached, tilt float64
	for i := range 8 {
		s := &site{number: evidence.FDI(quadrant + i + 1), kind: kinds[i], form: newForm(r, j.upper, i, h.size)}
		closure := 0.0
		if s.kind == gap && kinds[i+1] == erupted && r.chance(0.5) {
			closure = r.between(0, 0.4)
		}
		room := (s.form.width + 0.1) * (1 - closure)
		s.along, reached = side*(reached+room/2), reached+room
		s.stand(j, i)
		s.crest = s.form.crown*math.Abs(s.pose.axes[2].Z) + 1.3 + h.recession
		switch s.kind {
		case impacted:
			s.bury(r, j.upper)
		case erupted, remnant:
			s.lean(r.normal(tilt, 0.04), r.normal(0, 0.04))
			s.pose = s.pose.turned(s.pose.axes[2], r.normal(0, 0.08))
			s.treat(r, h)
		case gap, implant, pontic:
			s.crest += atrophy * [8]float64{1, 1, 1, 1, 1, 1, 0.8, 0.2}[i]
			s.crowned = s.kind == implant && r.chance(0.7)
			s.screw.length, s.screw.diameter = pick(r, 8, 10, 11.5, 13), pick(r, 3.3, 3.75, 4.1, 4.8)
		}
		tilt = closure * 0.8
		sites = append(sites, s)
	}
	return sites
}

func drawKind(r dice, h history, i int) kind {
	lost := r.chance(h.loss * lossOdds[i])
	switch {
	case i == 7 && lost:
		return gap
	case i == 7 && r.chance(0.25*h.disease):
		return pick(r, gap, erupted, impacted)
	case i == 7:
		return h.third
	case !lost:
		return erupted
	case r.chance(h.implants):
		return implant
	case r.chance(0.04):
		return remnant
	}
	return gap
}

// stand sets a tooth upright at its place on the arch.
func (s *site) stand(j *jaw, i int) {
	lean, overbite := lowerLean[i], 0.0
	if j.upper {
		lean = upperLean[i]
	}
	if i < 3 {
		overbite = 0.7
	}
	buccal, distal := j.arch.normal(s.along), r3.Scale(math.Copysign(1, s.along), j.arch.tangent(s.along))
	apical := r3.Add(r3.Vec{Z: j.rootward() * math.Cos(lean)}, r3.Scale(-math.Sin(lean), buccal))
	buccal = r3.Unit(r3.Sub(buccal, r3.Scale(r3.Dot(buccal, apical), apical)))
	s.pose = pose{j.arch.point(s.along, 0, -overbite*j.rootward()), [3]r3.Vec{distal, buccal, apical}}
	s.lean(0.03+0.015*float64(i), 0)
	s.socket = s.pose.outward(r3.Vec{Z: 14})
}

// lean turns a tooth about the middle of its crown, so that its apex moves distally and to the cheek.
func (s *site) lean(distally, buccally float64) {
	pivot := r3.Vec{Z: 5}
	p := s.pose.moved(pivot)
	p = p.turned(r3.Cross(p.axes[2], p.axes[0]), distally).turned(r3.Cross(p.axes[2], p.axes[1]), buccally)
	s.pose = p.moved(r3.Scale(-1, pivot))
}

func (s *site) bury(r dice, upper bool) {
	if upper {
		s.pose = s.pose.moved(vec(-1, 0, r.between(7, 12)))
		s.lean(r.normal(-0.2, 0.2), r.normal(0, 0.15))
		return
	}
	s.pose = s.pose.moved(vec(0.5, 0, r.between(5, 8)))
	s.lean(pick(r, r.between(0, 0.4), r.between(0.5, 1), r.between(1, 1.45)), 0)
}

func (s *site) treat(r dice, h history) {
	wear := h.work * [8]float64{0.5, 0.5, 0.4, 1, 1.3, 2, 1.7, 0.5}[s.number.FromMidline()-1]
	whole := s.kind == erupted
	s.crowned = whole && r.chance(0.02*wear)
	s.rootFilled = r.chance(0.035*wear) || s.crowned && r.chance(0.5)
	s.filled = whole && !s.crowned && (s.rootFilled || r.chance(0.09*wear))
	s.decayed = whole && !s.crowned && r.chance(0.014*wear)
	s.fractured = s.rootFilled && r.chance(0.015)
}

func addBridges(r dice, h history, sites []*site) {
	first := -1
	for last, s := range sites {
		if s.kind == gap {
			continue
		}
		bears := s.kind == erupted || s.kind == implant
		if bears && first >= 0 && last-first > 1 && last-first < 5 && r.chance(0.3*h.work) {
			addBridge(sites[first : last+1])
			bears = false
		}
		if first = last; !bears {
			first = -1
		}
	}
}

func addBridge(span []*site) {
	for _, s := range span {
		s.bridge, s.crowned, s.filled, s.decayed = span, s.kind != gap, false, false
		if s.kind == gap {
			s.kind = pontic
		}
	}
}

// newExtras returns the teeth that have no permanent number, and buries those that they stand over.
func newExtras(r dice, h history, j *jaw) []*site {
	var extras []*site
	for _, s := range j.sites {
		extra := &site{kind: erupted, form: s.form, pose: s.pose, along: s.along}
		switch position := s.number.FromMidline(); {
		case slices.Contains(h.traits, MixedDentition) && position >= 3 && position <= 5:
			if position > 3 {
				extra.form = newForm(r, j.upper, 5, 0.7)
			}
			extra.primary, extra.form.length, extra.form.crown = true, 13, 5.5
			s.kind, s.form.length, s.pose = impacted, 12, s.pose.moved(r3.Vec{Z: 14})
			extras = append(extras, extra)
		case slices.Contains(h.traits, ExtraTooth) && s.number == 35:
			extra.pose = s.pose.moved(vec(-3.5, -7.5, 1.5))
			extras = append(extras, extra)
		}
	}
	return extras
}
