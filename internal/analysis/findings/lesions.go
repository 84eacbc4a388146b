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

// A radiolucency is a lesion as one tooth's crop shows it.
type radiolucency struct {
	*tooth
	cells []int
}

// lesions reports the radiolucencies around the apices of teeth, and those that the segmenter saw far from any tooth.
func (s *sheet) lesions() {
	report := func(center r3.Vec, sure float64, size measure, surface []r3.Vec) bool {
		f := evidence.Finding{Label: evidence.OsteolyticLesion, Side: s.SideOf(center), Confidence: sure, At: point(center)}
		if !s.add(f, size) {
			return false
		}
		s.lesionNearCanal(f, center, surface)
		return true
	}
	var known []r3.Vec
	for seen := s.radiolucencies(); len(seen) > 0; {
		r, cells := seen[0].Reading, seen[0].cells
		points, surface, sure := r.Points(cells), r.SurfaceOf(fine.Lesion, cells), r.Mean(fine.Lesion, cells)
		center, size := geom.Mean(points), widest(surface)
		isSame := func(l radiolucency) bool { return geom.Nearest(points, geom.Mean(l.Reading.Points(l.cells))) < 2 }
		sources, distance := nearestRoots(slices.Concat(seen[:1], list.Filter(seen[1:], isSame)), center)
		// Fatty marrow and the incisive canal may border a root's end, but do not surround it.
		surrounds := distance < 0.75*size.value/2
		if (sure >= 0.85 || sure >= 0.7 && surrounds) && report(center, sure, size, surface) {
			for _, t := range sources {
				s.add(t.finding(evidence.LesionRelated, sure, center), size)
			}
		}
		seen, known = slices.DeleteFunc(seen[1:], isSame), append(known, points...)
	}
	const least = 250 // cubic millimetres; the segmenter takes smaller patches of fatty marrow for lesions
	for _, piece := range s.Pieces(only(anatomy.Lesion)) {
		if points := s.Points(piece); s.volumeOf(piece) >= least && s.isHollow(piece) {
			axis, _ := geom.Principal(points)
			center := geom.Mean(points)
			if geom.Nearest(known, center) < 2 {
				continue
			}
			report(center, 0.6, s.extent(evidence.SizeMM, points, center, axis, false), points)
		}
	}
	s.conclude(true, "", evidence.OsteolyticLesion)
	s.conclude(len(s.teeth) > 0, evidence.NoTeeth, evidence.LesionRelated)
	s.conclude(len(s.Canals) == len(sides), untraced, evidence.LesionCloseToCanal)
}

// radiolucencies lists each tooth's largest, those that its crop shows most of first.
func (s *sheet) radiolucencies() (seen []radiolucency) {
	for _, t := range s.readTeeth(evidence.LesionRelated) {
		if lesions := t.Lesions(); len(lesions) > 0 {
			seen = append(seen, radiolucency{t, slices.MaxFunc(lesions, func(a, b []int) int { return len(a) - len(b) })})
		}
	}
	slices.SortStableFunc(seen, func(a, b radiolucency) int { return len(b.cells) - len(a.cells) })
	return seen
}

// nearestRoots returns the teeth whose roots end nearest to a lesion's centre, and how near. A large lesion reaches the
// neighbours too, but it has grown from a tooth in its middle.
func nearestRoots(reached []radiolucency, center r3.Vec) (nearest []radiolucency, least float64) {
	const doubt = 0.3 // millimetres
	least = math.Inf(1)
	for _, l := range reached {
		least = min(least, geom.Nearest(l.RootEnds(), center))
	}
	return list.Filter(reached, func(l radiolucency) bool {
		return geom.Nearest(l.RootEnds(), center) < least+doubt
	}), least
}

// widest measures between the two points of a surface that lie farthest apart.
func widest(surface []r3.Vec) measure {
	var from, to r3.Vec
	for i, p := range surface {
		for _, q := range surface[:i] {
			if r3.Norm2(r3.Sub(p, q)) > r3.Norm2(r3.Sub(from, to)) {
				from, to = p, q
			}
		}
	}
	return length(evidence.SizeMM, from, to).on(fineCell)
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

// islands reports the islands of dense bone that lie near a tooth, each from the crop that shows most of it.
func (s *sheet) islands() {
	const least = 14 // cubic millimetres: a ball of 3 mm
	type island struct {
		reading *fine.Reading
		cells   []int
	}
	var seen []island
	for _, object := range s.Objects() {
		if r := object.Reading; r != nil {
			for _, cells := range r.Pieces(fine.Island) {
				seen = append(seen, island{r, cells})
			}
		}
	}
	slices.SortStableFunc(seen, func(a, b island) int { return len(b.cells) - len(a.cells) })
	var taken []r3.Vec
	for _, i := range seen {
		points := i.reading.Points(i.cells)
		center := geom.Mean(points)
		if i.reading.VolumeOf(i.cells) >= least && geom.Nearest(taken, center) > 3 {
			s.add(evidence.Finding{
				Label: evidence.OsteoscleroticLesion, Side: s.SideOf(center), At: point(center),
				Confidence: i.reading.Mean(fine.Island, i.cells),
			}, widest(i.reading.SurfaceOf(fine.Island, i.cells)))
			taken = append(taken, points...)
		}
	}
	s.conclude(len(s.teeth) > 0, evidence.NoTeeth, evidence.OsteoscleroticLesion)
}
