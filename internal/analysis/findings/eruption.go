package findings

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/analysis/list"
	fine "dentinel/internal/analysis/tooth"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// The limits of normal eruption, in millimetres and degrees.
const (
	mostSunk   = 3.0
	mostTilted = 50.0
)

// eruption reports teeth that lie buried or on their side, and roots without a crown.
func (s *sheet) eruption() {
	s.readTeeth(evidence.RootRemnant)
	for _, t := range s.teeth {
		angle, covered := degrees(t.axis, s.BiteNormal(t.Upper)), s.boneAround(t, t.crownHeight()-2.5)
		buried := t.sunk > 2*mostSunk && !t.Cut || t.sunk > mostSunk && covered > 0.2+bonus(t.Cut, 0.2) ||
			math.IsNaN(t.sunk) && covered > 0.5
		onItsSide := t.number.ThirdMolar() && angle > mostTilted
		switch {
		case t.Cut && t.Volume < 350:
		case t.Reading == nil && t.Cut && buried: // The field often shows only the crown of an upper third molar.
			s.impaction(t, angle)
		case t.Reading == nil:
			s.leaveOpen(evidence.Impacted, t.number, "", notOutlined)
		case !t.Cut && !(t.sunk < mostSunk) && t.lacksCrown():
			s.add(t.finding(evidence.RootRemnant, 0.6, t.Center))
		case buried && t.Reading.Volume(fine.RootFilling) > 10:
			// It must once have erupted to get its root filling.
			s.leaveOpen(evidence.Impacted, t.number, "", likeRoot)
		case !buried && onItsSide && s.hasMoved(t.number):
			s.leaveOpen(evidence.Impacted, t.number, "", blurred)
		case buried || onItsSide:
			s.impaction(t, angle)
			s.primaryOver(t)
		}
	}
	s.conclude(len(s.teeth) > 0, evidence.NoTeeth, evidence.Impacted, evidence.RootRemnant)
}

func degrees(a, b r3.Vec) float64 { return math.Acos(min(r3.Cos(a, b), 1)) * 180 / math.Pi }

func (t *tooth) lacksCrown() bool {
	return 5*len(t.Reading.OwnCrown()) < len(t.Reading.Cells(fine.Whole))
}

func (s *sheet) impaction(t *tooth, angle float64) {
	f := t.finding(evidence.Impacted, 0.8, t.Center)
	if t.sunk > mostSunk {
		f = t.finding(evidence.Impacted, margin(t.sunk, mostSunk, 1), t.Center)
	}
	if !t.hasAxis {
		s.add(f, withheld(evidence.AngleDeg, "roots not formed or not in view"))
		return
	}
	var clearance measure
	if t.number.ThirdMolar() && !s.hasMoved(t.number) {
		f.Details = with(f.Details, evidence.Direction, s.direction(t, angle))
		clearance = s.relateToCanal(t, &f)
	}
	s.add(f, measure{name: evidence.AngleDeg, value: math.Round(angle), grid: fineCell}, clearance)
}

// direction is Winter's class. A tooth that leans only toward the cheek or the tongue counts as vertical.
func (s *sheet) direction(t *tooth, angle float64) string {
	const upright, level, inverted = 15, 70, 120 // degrees
	forward := math.Atan2(r3.Dot(t.axis, s.Sites[t.number].Distal), r3.Dot(t.axis, s.BiteNormal(t.Upper))) * 180 / math.Pi
	switch {
	case angle > inverted:
		return evidence.Inverted
	case angle >= level:
		return evidence.Horizontal
	case forward > upright:
		return evidence.Mesioangular
	case forward < -upright:
		return evidence.Distoangular
	}
	return evidence.Vertical
}

// boneAround returns the share of directions in which bone borders the tooth, at a depth below its tip.
func (s *sheet) boneAround(t *tooth, depth float64) float64 {
	center, bordered := geom.Along(t.tip, t.axis, depth), 0.0
	directions := geom.Ring(r3.Vec{}, t.axis, 1)
	for _, direction := range directions {
		surface, _ := s.walk(center, direction, 8, func(p anatomy.Part) bool { return p < anatomy.UpperTooth })
		if _, ok := s.walk(geom.Along(center, direction, surface), direction, 1.5, isBone); ok {
			bordered++
		}
	}
	return bordered / float64(len(directions))
}

// primaryOver reports a primary tooth, or what is left of one, over its buried successor. The segmenter has never seen
// one, so this looks for hard tissue between the neighbours' crowns that is neither bone nor a known tooth.
func (s *sheet) primaryOver(buried *tooth) {
	const reach, clearance, least = 5, 1.2, 25 // millimetres, and cubic millimetres
	place := slices.Index(evidence.Positions(), buried.number)
	if buried.number.Kind() == "molar" || s.found(evidence.Appliance) {
		return
	}
	var crowns []r3.Vec
	neighbours := list.Filter(s.teeth, func(t *tooth) bool {
		return t.number == evidence.Positions()[place-1] || t.number == evidence.Positions()[place+1]
	})
	if len(neighbours) < 2 || slices.ContainsFunc(neighbours, func(t *tooth) bool { return t.sunk > mostSunk }) {
		return
	}
	for _, t := range neighbours {
		crowns = append(crowns, geom.Along(t.tip, t.axis, 0.8*t.crownHeight()))
	}
	known := slices.Concat(buried.points, neighbours[0].points, neighbours[1].points)
	hard := list.Filter(s.Ball(geom.Mean(crowns), reach), func(o int) bool {
		return float64(s.Image[o]) > 0.6*s.Grey.Hard() && s.Labels[o] == anatomy.Background &&
			geom.Nearest(known, s.At(o)) > clearance
	})
	if volume := s.volumeOf(hard); volume >= least {
		s.add(evidence.Finding{
			Label: evidence.ExtraTooth, Side: buried.number.Side(), Confidence: 0.7 * margin(volume, least, least/2),
			At: point(s.Centroid(hard)),
		})
	}
}

// extraTeeth reports each whole tooth that its arch has no position for. It is a primary tooth or a supernumerary one.
func (s *sheet) extraTeeth() {
	for _, object := range s.Loose {
		if object.Extra && object.Reading != nil {
			s.add(evidence.Finding{
				Label: evidence.ExtraTooth, Side: s.SideOf(object.Center), Confidence: 0.7, At: point(object.Center),
			})
		}
	}
	s.conclude(len(s.teeth) > 0, evidence.NoTeeth, evidence.ExtraTooth)
}
