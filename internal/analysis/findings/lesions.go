package findings

import (
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/analysis/list"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// leastLesion is in cubic millimetres: a ball of 3.5 mm.
const leastLesion = 22.0

// lesions reports radiolucencies in the jaws, with the tooth whose apex they surround.
func (s *sheet) lesions() {
	for _, piece := range s.Pieces(only(anatomy.Lesion)) {
		if s.volumeOf(piece) < leastLesion || !s.isHollow(piece) {
			continue
		}
		center, points := s.Centroid(piece), s.points(piece)
		f := evidence.Finding{
			Label: evidence.OsteolyticLesion, Side: s.SideOf(center),
			Confidence: margin(s.volumeOf(piece), leastLesion, leastLesion), At: point(center),
		}
		size := s.size(points, center, false)
		if !s.add(f, size) {
			continue
		}
		if t := s.toothIn(center); t != nil {
			s.add(t.finding(evidence.LesionRelated, f.Confidence, center), size)
		}
		s.lesionNearCanal(f, piece)
	}
	s.conclude(true, "", evidence.OsteolyticLesion)
	s.conclude(len(s.teeth) > 0, noTeeth, evidence.LesionRelated)
	s.conclude(len(s.Canals) == len(sides), untraced, evidence.LesionCloseToCanal)
}

// isHollow holds for a piece that is thick, as dark as soft tissue, and no part of a sinus's lining.
func (s *sheet) isHollow(piece []int) bool {
	core := s.interior(piece, 1, func(o int) bool { return s.Parts[o] == anatomy.Lesion })
	if 8*len(core) < len(piece) {
		return false
	}
	if len(s.interior(piece, 2, func(o int) bool { return s.Parts[o] != anatomy.Sinus })) < len(piece) {
		return false
	}
	greys := s.greys(core)
	return list.Quantile(greys, 0.1) > -0.3 && list.Quantile(greys, 0.75) < 0.15*s.Grey.Hard()
}

func (s *sheet) size(points []r3.Vec, center r3.Vec, dense bool) measure {
	axis, _ := principal(points, center)
	return s.extent(evidence.SizeMM, points, center, axis, dense)
}

// toothIn returns the tooth whose apical third comes nearest to the middle of a lesion, if any comes near.
func (s *sheet) toothIn(center r3.Vec) *tooth {
	var owner *tooth
	nearest := 3.5
	for _, t := range s.teeth {
		for _, p := range t.points {
			if d := geom.Distance(p, center); d < nearest && t.depthOf(p) > t.length*2/3 {
				owner, nearest = t, d
			}
		}
	}
	return owner
}

// sclerosis reports islands as dense as cortex that lie deep in the mandible.
func (s *sheet) sclerosis() {
	const radius = 2.0
	inBone := func(o int) bool { return s.Parts[o] == anatomy.LowerBone }
	var bone []int
	for o := range s.Parts {
		if inBone(o) {
			bone = append(bone, o)
		}
	}
	if len(bone) > 0 {
		cortex := list.Quantile(s.greys(bone), 0.85)
		dense := func(o int) bool { return inBone(o) && float64(s.Image[o]) > 0.8*cortex }
		steps := int(radius/s.Steps[0].X + 0.5)
		var islands []r3.Vec
		for _, o := range s.interior(s.interior(list.Filter(bone, dense), steps, dense), steps+2, inBone) {
			center := s.At(o)
			known := slices.ContainsFunc(islands, func(p r3.Vec) bool { return geom.Distance(p, center) < 10 })
			if known || !s.liesInMarrow(center, 0.6*cortex) {
				continue
			}
			if core := s.Ball(center, radius); len(list.Filter(core, dense)) == len(core) {
				island := list.Filter(s.Ball(center, 2*radius), dense)
				islands, center = append(islands, center), s.Centroid(island)
				s.add(evidence.Finding{Label: evidence.OsteoscleroticLesion, Side: s.SideOf(center), Confidence: 0.6,
					At: point(center)}, s.size(s.points(island), center, true))
			}
		}
	}
	s.conclude(len(bone) > 0, "mandible not in view", evidence.OsteoscleroticLesion)
}

// liesInMarrow tells an island from a thick cortex, which has marrow on one side only.
func (s *sheet) liesInMarrow(center r3.Vec, marrow float64) bool {
	directions := slices.Concat(geom.Ring(r3.Vec{}, r3.Vec{X: 1}, 1), geom.Ring(r3.Vec{}, r3.Vec{Y: 1}, 1),
		geom.Ring(r3.Vec{}, r3.Vec{Z: 1}, 1))
	open := list.Filter(directions, func(direction r3.Vec) bool {
		for d := 2.0; d < 6; d += 0.5 {
			o, ok := s.Locate(geom.Along(center, direction, d))
			beyond, _ := s.PartAt(geom.Along(center, direction, d+1))
			if !ok || beyond == anatomy.Nothing {
				return false
			}
			if float64(s.Image[o]) < marrow {
				return true
			}
		}
		return false
	})
	return 3*len(open) > 2*len(directions)
}

// sinuses reports soft tissue or fluid that stands higher in a sinus than a normal lining.
func (s *sheet) sinuses() {
	const (
		thickest = 4.0   // millimetres
		least    = 200.0 // cubic millimetres beyond the lining
		aerated  = -0.45 // between air and soft tissue
		hazy     = -0.2  // the edge of a field fogs air up to here
	)
	cavities := map[evidence.Side][]int{}
	for _, piece := range s.Pieces(only(anatomy.Sinus)) {
		side := s.SideOf(s.Centroid(piece))
		cavities[side] = append(cavities[side], piece...)
	}
	filled := func(o int) bool { return s.Parts[o] == anatomy.Sinus && s.Image[o] > aerated && s.Image[o] < 0.3 }
	for _, side := range sides {
		thick := s.interior(list.Filter(cavities[side], filled), int(thickest/2/s.Steps[0].X), filled)
		switch volume := s.volumeOf(thick); {
		case volume > least && list.Quantile(s.greys(thick), 0.5) > hazy:
			s.add(evidence.Finding{
				Label: evidence.SinusPathology, Side: side, Confidence: margin(volume, least, least/2),
				At: point(s.Centroid(thick)),
			})
		case s.volumeOf(cavities[side]) < 2000:
			s.leaveOpen(evidence.SinusPathology, 0, side, anatomy.OutOfView)
		default:
			s.deny(evidence.SinusPathology, side)
		}
	}
}
