package findings

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/analysis/list"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// The least cubic millimetres that make a finding.
const (
	leastCrown       = 60.0
	leastFilling     = 6.0
	leastRootFilling = 3.0
)

// dentalWork reports crowns, fillings and root fillings.
func (s *sheet) dentalWork() {
	enamel, dentine := s.soundTooth()
	braces := map[bool]bool{true: s.wearsBraces(true), false: s.wearsBraces(false)}
	for _, t := range s.teeth {
		// Shading brightens a tooth's enamel as it does its dentine.
		enamel := enamel * max(1, t.dentine/dentine)
		switch voxels := list.Filter(t.Voxels, func(o int) bool { return isCap(s.Parts[o]) }); {
		case !t.Crowned():
			s.filling(t, enamel, braces[t.Upper])
		case s.looksLikeEnamel(t, voxels, enamel):
			s.leaveOpen(evidence.Crown, t.number, "", likeEnamel)
		case braces[t.Upper]:
			// An orthodontic band looks like a crown.
			s.leaveOpen(evidence.Crown, t.number, "", streaked)
			s.leaveOpen(evidence.Restoration, t.number, "", streaked)
		default:
			s.add(t.finding(evidence.Crown, margin(s.volumeOf(voxels), leastCrown, leastCrown/2), s.Centroid(voxels)))
		}
		s.rootFilling(t)
	}
	s.conclude(len(s.teeth) > 0, noTeeth, evidence.Crown, evidence.Restoration, evidence.EndodonticTreatment)
}

// soundTooth returns the brightest that this scanner shows enamel, and its usual dentine. Some teeth are sound in
// almost any mouth.
func (s *sheet) soundTooth() (enamel, dentine float64) {
	if len(s.teeth) < 4 {
		return 0, s.Grey.Hard()
	}
	var peaks, dentines []float64
	for _, t := range s.teeth {
		peaks, dentines = append(peaks, list.Quantile(s.greys(t.Voxels), 0.995)), append(dentines, t.dentine)
	}
	return min(list.Quantile(peaks, 0.35), 2.8*s.Grey.Hard()), list.Quantile(dentines, 0.5)
}

// looksLikeEnamel holds for a cap that is no brighter than a sound tooth, unless the scanner has clipped it.
func (s *sheet) looksLikeEnamel(t *tooth, cap []int, enamel float64) bool {
	greys := s.greys(cap)
	bright, peak := list.Quantile(greys, 0.9), list.Quantile(greys, 1)
	return bright < min(enamel, 2.4*t.dentine) && bright < 0.98*peak
}

func isCap(p anatomy.Part) bool { return p == anatomy.CrownCap || p == anatomy.PonticBody }

// filling needs the segmenter and the grey values to agree on something dense in the middle of the crown.
// In the glare of braces or streaks, only a large one can be told.
func (s *sheet) filling(t *tooth, enamel float64, braces bool) {
	middle, buccal := s.crownMiddle(t), s.buccal(t)
	voxels := list.Filter(t.Voxels, func(o int) bool {
		foreign := s.Parts[o] == anatomy.Filling || s.Parts[o] == anatomy.CrownCap
		return foreign && float64(s.Image[o]) > max(1.7*t.dentine, 1.15*enamel) &&
			math.Abs(r3.Dot(r3.Sub(s.At(o), middle), buccal)) < 2.8
	})

	switch volume := s.volumeOf(voxels); {
	case braces && volume < 10*leastFilling || s.isStreaked(t) && volume < 4*leastFilling:
		s.leaveOpen(evidence.Restoration, t.number, "", streaked)
	case volume >= leastFilling:
		s.add(t.finding(evidence.Restoration, margin(volume, leastFilling, leastFilling/2), s.Centroid(voxels)))
	}
}

func (s *sheet) crownMiddle(t *tooth) r3.Vec {
	return s.Centroid(list.Filter(t.Voxels, func(o int) bool { return t.depthOf(s.At(o)) < t.crownHeight() }))
}

func (s *sheet) buccal(t *tooth) r3.Vec {
	distal := s.Sites[t.number].Distal
	if t.number.Side() == evidence.Left {
		return r3.Vec{X: distal.Y, Y: -distal.X}
	}
	return r3.Vec{X: -distal.Y, Y: distal.X}
}

// wearsBraces reports whether several teeth of a jaw have metal on their cheek side alone.
func (s *sheet) wearsBraces(upper bool) bool {
	return len(list.Filter(s.teeth, func(t *tooth) bool {
		middle := s.crownMiddle(t)
		metal := list.Filter(s.Ball(geom.Along(middle, s.buccal(t), 1.5), 5), func(o int) bool {
			return float64(s.Image[o]) > 2.2*t.dentine
		})
		return t.Upper == upper && !t.Crowned() && len(metal) > 3 &&
			r3.Dot(r3.Sub(s.Centroid(metal), middle), s.buccal(t)) > 1.8
	})) >= 4
}

// rootFilling looks for a streak far denser than dentine that runs some way down the root.
func (s *sheet) rootFilling(t *tooth) {
	const leastLength = 3.5
	hard := max(t.dentine, s.Grey.Hard())
	voxels := list.Filter(s.interior(t.Voxels, 1, func(o int) bool { return s.Labels[o] == uint8(t.number) }),
		func(o int) bool {
			p, denser := s.At(o), 2.0
			if s.Parts[o] == anatomy.RootFilling {
				denser = 1.4
			}

			return t.depthOf(p) > t.crownHeight()+2.5 && max(float64(s.Image[o]), s.Fine(p)) > denser*hard
		})

	if volume := s.volumeOf(voxels); volume >= leastRootFilling {
		center := s.Centroid(voxels)
		if from, to := reach(s.points(voxels), center, t.axis); to-from >= leastLength {
			s.add(t.finding(evidence.EndodonticTreatment, margin(volume, leastRootFilling, leastRootFilling), center))
		}
	}
}
