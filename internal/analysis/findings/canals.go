package findings

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/analysis/list"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// closeToCanal is the distance, in millimetres, at or under which a structure is close.
const closeToCanal = 2.0

// An approach is where something comes nearest to a canal.
type approach struct {
	distance    float64 // to the canal's wall
	from, canal r3.Vec
}

// toCanal finds the closest approach of some voxels' centres. It fails where the canal was not seen.
func (s *sheet) toCanal(side evidence.Side, points []r3.Vec) (approach, bool) {
	nearest, seen := approach{distance: math.Inf(1)}, false
	sections := s.Canals[side]
	for i, section := range sections {
		for _, p := range points {
			if d := geom.Distance(p, section.Center) - section.Radius; d < nearest.distance {
				// Beyond an end of the trace, the canal may come nearer still.
				atEnd := i == 0 || i == len(sections)-1
				nearest, seen = approach{d, p, section.Center}, section.Seen && (!atEnd || d <= closeToCanal)
			}
		}
	}
	nearest.distance = max(nearest.distance, 0)
	return nearest, seen
}

// nearCanals measures the distance to the canal from the second premolar back. In front of that,
// the trace cannot tell the canal from its turn to the mental foramen.
func (s *sheet) nearCanals() {
	for _, side := range sides {
		third := map[evidence.Side]evidence.Label{evidence.Right: evidence.Tooth48CloseToCanal, evidence.Left: evidence.Tooth38CloseToCanal}[side]
		if reason := s.Sites[third.Tooth()].Reason; reason != "" {
			s.leaveOpen(third, 0, side, reason)
		}
		if s.Canals[side] == nil {
			s.leaveOpen(evidence.ToothCloseToCanal, 0, side, untraced)
		}
		for _, t := range s.teeth {
			if t.overCanal() && t.number.Side() == side {
				s.nearCanal(t, third)
			}
		}
	}
	s.conclude(true, "", evidence.ToothCloseToCanal)
}

func (t *tooth) overCanal() bool { return !t.Upper && t.number%10 >= 5 }

func (s *sheet) nearCanal(t *tooth, third evidence.Label) {
	side, isThird := t.number.Side(), t.number == third.Tooth()
	near, ok := s.toCanal(side, t.points)
	switch {
	case ok && near.distance <= closeToCanal:
		f := t.finding(evidence.ToothCloseToCanal, margin(near.distance, closeToCanal, 0.5), near.from, measurements{evidence.DistanceMM: near.distance})
		s.add(f)
		if isThird {
			f.Label, f.Tooth, f.Side, f.Measurements = third, 0, side, measurements{evidence.DistanceMM: near.distance}
			s.add(f)
		}
	case ok && !t.Cut:
		if isThird {
			s.deny(third, side)
		}
	case isThird:
		s.leaveOpen(third, 0, side, untraced)
	case s.Canals[side] != nil && t.number%10 > 5:
		// The canal leaves the bone near the premolars, so only a molar must have it below.
		s.leaveOpen(evidence.ToothCloseToCanal, t.number, "", untraced)
	}
}

// courses compares the bone on the two sides of each canal under the molars.
func (s *sheet) courses() {
	s.course(evidence.Right, evidence.RightCanalLingual, evidence.RightCanalBuccal)
	s.course(evidence.Left, evidence.LeftCanalLingual, evidence.LeftCanalBuccal)
}

func (s *sheet) course(side evidence.Side, lingual, buccal evidence.Label) {
	const firstMolar, lastMolar = 32, 62 // along the arch
	outward := r3.Vec{X: 1}
	if side == evidence.Right {
		outward.X = -1
	}
	outside := func(p anatomy.Part) bool { return p == anatomy.Nothing }
	var leads []float64
	for _, section := range s.Canals[side] {
		toCheek, sawCheek := s.walk(section.Center, outward, 15, outside)
		toTongue, sawTongue := s.walk(section.Center, r3.Scale(-1, outward), 15, outside)
		if section.Seen && section.Along >= firstMolar && section.Along <= lastMolar && sawCheek && sawTongue {
			leads = append(leads, toCheek-toTongue)
		}
	}
	if len(leads) < 10 {
		s.leaveOpen(lingual, 0, side, untraced)
		s.leaveOpen(buccal, 0, side, untraced)
		return
	}
	lead := list.Quantile(leads, 0.5)
	if lead < 0 {
		lingual, buccal = buccal, lingual
	}
	s.add(evidence.Finding{Label: lingual, Side: side, Confidence: margin(lead, 0, 1)})
	s.deny(buccal, side)
}
