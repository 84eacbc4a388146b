package findings

import (
	"slices"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// Less than these cubic millimetres of a structure do not count as including it.
const (
	leastMaxilla = 500.0
	leastSinus   = 150.0
	leastCondyle = 300.0
)

// coverage says which structures the field of view holds. One that was not found is called
// excluded only if the place where it belongs is out of view too.
func (s *sheet) coverage() {
	volumes := map[anatomy.Part]float64{}
	for _, part := range s.Parts {
		if part == anatomy.UpperBone || part == anatomy.Sinus {
			volumes[part] += s.VoxelVolume()
		}
	}
	excluded := func(label evidence.Label, volume, least float64, expected bool) {
		switch {
		case volume >= least:
			s.deny(label, "")
		case expected:
			s.leaveOpen(label, 0, "", anatomy.NotRecognised)
		default:
			s.add(evidence.Finding{Label: label, Confidence: margin(volume, least, least/4)})
		}
	}
	upperTeeth := slices.ContainsFunc(evidence.Positions()[:16], func(n evidence.FDI) bool {
		return s.Sites[n].State != evidence.NotAssessed
	})
	excluded(evidence.MaxillaNotIncluded, volumes[anatomy.UpperBone]+bonus(upperTeeth, leastMaxilla), leastMaxilla,
		s.seesAbove(0, 45, 34))
	excluded(evidence.SinusesNotIncluded, volumes[anatomy.Sinus], leastSinus, s.seesAbove(40, 45, 45))
	excluded(evidence.CondylesNotIncluded, s.condyles(), leastCondyle, s.seesAbove(95, 100, 50))

	switch {
	case s.found(evidence.MaxillaNotIncluded):
	case s.maxillaIsCut():
		s.add(evidence.Finding{Label: evidence.MaxillaPartiallyIncluded, Confidence: 0.9})
	default:
		s.conclude(volumes[anatomy.UpperBone] >= leastMaxilla, anatomy.NotRecognised, evidence.MaxillaPartiallyIncluded)
	}
}

func bonus(earned bool, amount float64) float64 {
	if earned {
		return amount
	}
	return 0
}

// seesAbove reports whether the view reaches some height above the bite, anywhere between two distances along the arch.
func (s *sheet) seesAbove(from, to int, height float64) bool {
	for d := from; d <= to; d++ {
		for _, i := range []int{len(s.Arch)/2 - d, len(s.Arch)/2 + d} {
			if _, ok := s.PartAt(geom.Along(s.Arch[i], rootward(true), height)); ok {
				return true
			}
		}
	}
	return false
}

// condyles returns the volume of the largest condyle whose top is in view. A ramus that the field cuts off looks much
// like one.
func (s *sheet) condyles() (largest float64) {
	for _, piece := range s.Pieces(only(anatomy.Condyle)) {
		top := s.At(slices.Max(piece))
		if _, ok := s.PartAt(geom.Along(top, rootward(true), 1.5)); ok {
			largest = max(largest, s.volumeOf(piece))
		}
	}
	return largest
}

// maxillaIsCut reports whether any upper position, or the bone up to its apex, is out of view.
func (s *sheet) maxillaIsCut() bool {
	const apexHeight = 24 // above the bite
	for _, number := range evidence.Positions()[:16] {
		site := s.Sites[number]
		apex := geom.Along(site.Place, rootward(true), apexHeight-10)
		if _, ok := s.PartAt(apex); !ok || site.Reason == anatomy.OutOfView || site.Object != nil && site.Object.Cut {
			return true
		}
	}
	return false
}
