package findings

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/analysis/list"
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
	for _, t := range s.teeth {
		angle, covered := s.tilt(t.Upper, t.axis), s.boneAround(t, t.crownHeight()-2.5)
		buried := t.sunk > 2*mostSunk && !t.Cut || t.sunk > mostSunk && covered > 0.2+bonus(t.Cut, 0.2) ||
			math.IsNaN(t.sunk) && covered > 0.5
		switch {
		case t.Cut && t.Volume < 350:
		case !t.Cut && t.length < 17 && !t.Crowned() && !(t.sunk < mostSunk) && s.mayBeRoot(t):
			s.add(t.finding(evidence.RootRemnant, 0.6, t.Center))
		case buried && s.mayBeRoot(t):
			s.leaveOpen(evidence.Impacted, t.number, "", likeRoot)
		case !buried && t.number.ThirdMolar() && angle > mostTilted && s.hasMoved(t.number):
			s.leaveOpen(evidence.Impacted, t.number, "", blurred)
		case buried || t.number.ThirdMolar() && angle > mostTilted:
			sure := 0.8
			if t.sunk > mostSunk {
				sure = margin(t.sunk, mostSunk, 1)
			}
			s.add(t.finding(evidence.Impacted, sure, t.Center), measure{
				name: evidence.AngleDeg, value: math.Round(angle), grid: t.axisGrid,
			})
		}
	}
	s.conclude(len(s.teeth) > 0, noTeeth, evidence.Impacted, evidence.RootRemnant)
}

// mayBeRoot holds for a tooth that shows no enamel, or that must once have erupted to get its root filling.
func (s *sheet) mayBeRoot(t *tooth) bool {
	greys := s.greys(t.Voxels)
	return list.Quantile(greys, 0.98) < 1.3*list.Quantile(greys, 0.5) || t.Of[anatomy.RootFilling] > 5*leastRootFilling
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

// periodontium measures how far the bone lies below the necks of the erupted teeth.
func (s *sheet) periodontium() {
	const mostLoss, leastTeeth, meanLength = 3.6, 4, 22.0
	var losses []float64
	for _, t := range s.teeth {
		if t.Cut || t.sunk > mostSunk {
			continue
		}
		depth := t.crownHeight() - 2
		for depth < t.length && s.boneAround(t, depth) < 0.4 {
			depth += 0.35
		}
		// A large tooth has a tall crown.
		losses = append(losses, depth-t.crownHeight()*min(max(t.length/meanLength, 0.9), 1.25))
	}
	if len(losses) >= leastTeeth {
		if loss := list.Quantile(losses, 0.5); loss > mostLoss {
			s.add(evidence.Finding{Label: evidence.Periodontitis, Confidence: margin(loss, mostLoss, 0.6)})
		}
	}
	s.conclude(len(losses) >= leastTeeth, "too few whole teeth in view", evidence.Periodontitis)
}
