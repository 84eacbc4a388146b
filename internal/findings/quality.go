package findings

import (
	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/anatomy"
	"dentinel/pipeline/evidence"
)

// isStreaked reports whether metal throws streaks beside a crown that are brighter than half its dentine.
func (s *sheet) isStreaked(t *tooth) bool {
	metal := quantile(s.greys(t.Voxels), 0.98) > 2.5*t.dentine
	var beside []float64
	for depth := 1.0; depth < t.crownHeight(); depth++ {
		for _, p := range ring(along(t.tip, t.axis, depth), t.axis, 8) {
			if part, ok := s.PartAt(p); ok && part == anatomy.Nothing {
				beside = append(beside, s.Fine(p))
			}
		}
	}
	return len(beside) > 10 && quantile(beside, 0.9) > 0.5*t.dentine && (metal || quantile(beside, 0.75) > 0.4*t.dentine)
}

// quality reports a scan in which many teeth are streaked, or whose edges are smeared by motion.
func (s *sheet) quality() {
	const mostStreaked, widestEdge = 0.4, 2.0
	streaks := float64(len(filter(s.teeth, s.isStreaked))) / float64(max(len(s.teeth), 4))
	edge, measured := s.edgeWidth()
	switch limit := widestEdge + max(0, s.coarsest()-0.5); {
	case streaks > mostStreaked:
		s.add(evidence.Finding{Label: evidence.PoorQuality, Confidence: margin(streaks, mostStreaked, 0.1)})
	case edge > limit:
		s.add(evidence.Finding{Label: evidence.PoorQuality, Confidence: margin(edge, limit, 0.2)})
	}
	s.conclude(measured, "mandible not in view", evidence.PoorQuality)
}

// edgeWidth is the distance over which the mandible's lower front surface rises from a fifth to four fifths of its density.
func (s *sheet) edgeWidth() (float64, bool) {
	const step = 0.1
	var widths []float64
	middle := len(s.Arch) / 2
	for i := middle - 30; i <= middle+30; i += 2 {
		outward := r3.Unit(r3.Cross(r3.Sub(s.Arch[i+1], s.Arch[i-1]), rootward(true)))
		from := along(along(s.Arch[i], rootward(false), 30), outward, 14)
		surface, ok := s.walk(from, r3.Scale(-1, outward), 28, only(anatomy.LowerBone))
		if !ok || surface < 3 {
			continue
		}
		var profile []float64
		peak := 0
		for d := surface - 3; d < surface+3; d += step {
			if profile = append(profile, s.Fine(along(from, outward, -d))); profile[len(profile)-1] > profile[peak] {
				peak = len(profile) - 1
			}
		}
		rising := filter(profile[:peak], func(grey float64) bool { return grey > 0.2*profile[peak] && grey < 0.8*profile[peak] })
		widths = append(widths, step*float64(len(rising)))
	}
	if len(widths) < 8 {
		return 0, false
	}
	return quantile(widths, 0.5), true
}
