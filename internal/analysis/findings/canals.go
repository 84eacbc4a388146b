package findings

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/analysis/canal"
	"dentinel/internal/analysis/list"
	"dentinel/internal/analysis/model"
	fine "dentinel/internal/analysis/tooth"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// closeToCanal is the distance, in millimetres, at or under which a structure is close.
const closeToCanal = 2.0

// lowerJaw stands for any position of the mandible, for what has no position of its own.
const lowerJaw evidence.FDI = 31

// toCanal measures from the nearest of some points to the canal's wall.
func (s *sheet) toCanal(side evidence.Side, points ...r3.Vec) measure {
	if s.Canals[side] == nil {
		return withheld(evidence.DistanceMM, untraced)
	}
	return approach(evidence.DistanceMM, s.Canals[side].Nearest(points...))
}

// approach measures to the seen canal, and withholds the figure if an unseen stretch might come nearer.
// It is then still an upper bound. Close to a seen stretch, the estimate beside it cannot be far off.
func approach(name string, near canal.Approach) measure {
	const doubt = 0.5 // millimetres
	if math.IsInf(near.Distance, 1) {
		return withheld(name, unseen)
	}
	m, margin := length(name, near.From, near.Wall).on(model.FinePixel), doubt
	if m.isClose() {
		margin = -doubt
	}
	if near.Unseen < near.Distance+margin {
		m.withheld = unseen
	}
	return m
}

// isClose holds for a distance that is close to the canal, even if it is only an upper bound.
func (m measure) isClose() bool { return m.ends != nil && m.value <= closeToCanal }

// nearCanals measures each tooth's distance to the canal, from the second premolar back.
func (s *sheet) nearCanals() {
	for _, side := range sides {
		third := map[evidence.Side]evidence.Label{
			evidence.Right: evidence.Tooth48CloseToCanal, evidence.Left: evidence.Tooth38CloseToCanal,
		}[side]
		if reason := s.Sites[third.Tooth()].Reason; reason != "" {
			s.leaveOpen(third, 0, side, reason)
		}
		if s.Canals[side] == nil {
			s.leaveOpen(evidence.ToothCloseToCanal, 0, side, untraced)
		}
		for _, t := range s.teeth {
			if t.number.OverCanal() && t.number.Side() == side {
				s.nearCanal(t, s.toothToCanal(t), third)
			}
		}
	}
	s.conclude(true, "", evidence.ToothCloseToCanal)
}

// toothToCanal measures from the tooth network's outline. An imported segmenter keeps its own, which counts where it
// reaches nearer.
func (s *sheet) toothToCanal(t *tooth) measure {
	coarse := s.toCanal(t.number.Side(), t.points...).on(s.Steps[0].X)
	if t.Reading == nil {
		return coarse
	}
	if m := s.toCanal(t.number.Side(), t.Reading.Surface(fine.Whole)...); m.value <= coarse.value {
		return m
	}
	return coarse
}

func (s *sheet) nearCanal(t *tooth, distance measure, third evidence.Label) {
	side, isThird := t.number.Side(), t.number == third.Tooth()
	switch {
	case distance.isClose():
		f := t.finding(evidence.ToothCloseToCanal, margin(distance.value, closeToCanal, 0.5), distance.ends[0])
		s.add(f, distance)
		if isThird {
			f.Label, f.Tooth, f.Side = third, 0, side
			s.add(f, distance)
		}
	case distance.given() && !t.Cut:
		if isThird {
			s.deny(third, side)
		}
	case isThird:
		s.leaveOpen(third, 0, side, cmp.Or(distance.withheld, anatomy.OutOfView))
	case s.Canals[side] != nil && !distance.given():
		s.leaveOpen(evidence.ToothCloseToCanal, t.number, "", distance.withheld)
	case s.Canals[side] != nil && s.apexOutOfView(t):
		s.leaveOpen(evidence.ToothCloseToCanal, t.number, "", anatomy.OutOfView)
	}
}

// apexOutOfView tells a tooth whose root the field cuts off from one whose crown it does.
func (s *sheet) apexOutOfView(t *tooth) bool {
	_, inView := s.PartAt(geom.Along(t.tip, t.axis, t.length+closeToCanal))
	return !inView
}

// lesionNearCanal passes over a lesion that is in the maxilla or the chin.
func (s *sheet) lesionNearCanal(lesion evidence.Finding, center r3.Vec, surface []r3.Vec) {
	const chin = 15 // millimetres along the arch
	if center.Z > s.Arch[len(s.Arch)/2].Z && s.AlongArch(center) < 60 || s.AlongArch(center) < chin {
		return
	}
	lesion.Label = evidence.LesionCloseToCanal
	switch distance := s.steady(lowerJaw, s.toCanal(lesion.Side, surface...).on(fineCell)); {
	case distance.isClose():
		s.add(lesion, distance)
	case !distance.given():
		s.leaveOpen(lesion.Label, 0, lesion.Side, distance.withheld)
	}
}

// courses compares the bone on the two sides of each canal under the molars.
func (s *sheet) courses() {
	s.course(evidence.Right, evidence.RightCanalLingual, evidence.RightCanalBuccal)
	s.course(evidence.Left, evidence.LeftCanalLingual, evidence.LeftCanalBuccal)
}

func (s *sheet) course(side evidence.Side, lingual, buccal evidence.Label) {
	const firstMolar, lastMolar, leastSeen = 32, 62, 10 // millimetres along the arch
	leaveOpen := func(reason string) {
		s.leaveOpen(lingual, 0, side, reason)
		s.leaveOpen(buccal, 0, side, reason)
	}
	if s.Canals[side] == nil {
		leaveOpen(untraced)
		return
	}
	var leads []float64
	for _, section := range s.Canals[side].Sections {
		along, lead := s.AlongArch(section.Center), section.Buccal-section.Lingual
		if section.Seen && along >= firstMolar && along <= lastMolar && !math.IsNaN(lead) {
			leads = append(leads, lead)
		}
	}
	switch {
	case len(leads) < leastSeen:
		leaveOpen(unseen)
		return
	case s.hasMoved(lowerJaw):
		leaveOpen(blurred)
		return
	}
	lead := list.Quantile(leads, 0.5)
	if lead < 0 {
		lingual, buccal = buccal, lingual
	}
	s.add(evidence.Finding{Label: lingual, Side: side, Confidence: margin(lead, 0, 1)})
	s.deny(buccal, side)
}
