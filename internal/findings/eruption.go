package findings

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/anatomy"
	"dentinel/internal/geom"
	"dentinel/internal/list"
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
		angle, covered := s.tilt(t), s.boneAround(t, t.crownHeight()-2.5)
		switch {
		case t.Cut && t.Volume < 350:
		case s.isRemnant(t):
			s.add(t.finding(evidence.RootRemnant, 0.6, t.Center, nil))
		case t.sunk > 2*mostSunk && !t.Cut || t.sunk > mostSunk && covered > 0.2+bonus(t.Cut, 0.2) || t.number%10 == 8 && angle > mostTilted || math.IsNaN(t.sunk) && covered > 0.5:
			sure := 0.8
			if t.sunk > mostSunk {
				sure = margin(t.sunk, mostSunk, 1)
			}
			s.add(t.finding(evidence.Impacted, sure, t.Center, measurements{evidence.AngleDeg: math.Round(angle)}))
		}
	}
	s.conclude(len(s.teeth) > 0, noTeeth, evidence.Impacted, evidence.RootRemnant)
}

// isRemnant holds for a short tooth with neither enamel nor a crown.
func (s *sheet) isRemnant(t *tooth) bool {
	natural := list.Filter(t.Voxels, func(o int) bool { return s.Parts[o] == anatomy.UpperTooth || s.Parts[o] == anatomy.LowerTooth })
	enamel := list.Filter(natural, func(o int) bool { return float64(s.Image[o]) > 1.25*s.Grey.Hard() })
	return !t.Cut && t.length < 17 && !t.Crowned() && float64(len(enamel)) < 0.02*float64(len(natural)) && !(t.sunk < mostSunk)
}

// boneAround returns the share of directions in which bone borders the tooth, at a depth below its tip.
func (s *sheet) boneAround(t *tooth, depth float64) float64 {
	center, bordered := geom.Along(t.tip, t.axis, depth), 0.0
	directions := ring(r3.Vec{}, t.axis, 1)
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
