package findings

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/analysis/list"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// aerated is the calibrated grey value between air and soft tissue.
const aerated = -0.45

// sinuses reports soft tissue or fluid that stands higher in a sinus than a normal lining.
func (s *sheet) sinuses() {
	const (
		thickest = 4.0   // millimetres
		least    = 200.0 // cubic millimetres beyond the lining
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
			center := s.Centroid(thick)
			at := slices.MinFunc(s.Points(thick), func(p, q r3.Vec) int {
				return cmp.Compare(geom.Distance(p, center), geom.Distance(q, center))
			})
			s.add(evidence.Finding{
				Label: evidence.SinusPathology, Side: side, Confidence: margin(volume, least, least/2), At: point(at),
			}, s.liningAt(at))
		case s.volumeOf(cavities[side]) < 2000:
			s.leaveOpen(evidence.SinusPathology, 0, side, outOfView)
		default:
			s.deny(evidence.SinusPathology, side)
		}
	}
}

// liningAt is the shortest line through a point of a lining that runs from the sinus's wall to its air.
func (s *sheet) liningAt(p r3.Vec) measure {
	const reach = 25
	up := s.BiteNormal(true)
	directions := []r3.Vec{up}
	for _, lean := range []float64{0.27, 0.58, 1, 1.7} {
		directions = append(directions, geom.Ring(up, up, lean)...)
	}
	thinnest := withheld(evidence.ThicknessMM, "no air over the lining in view")
	for _, direction := range directions {
		toAir, toWall := thinRay(p, r3.Unit(direction)), thinRay(p, r3.Scale(-1, r3.Unit(direction)))
		air := slices.IndexFunc(s.profile(toAir, 0, reach), func(v float64) bool { return v*s.Grey.Hard() < aerated })
		floor, found := s.walk(p, toWall.direction, reach, func(part anatomy.Part) bool { return part != anatomy.Sinus })
		surface := toAir.at(float64(air) * profileStep)
		if _, inView := s.PartAt(geom.Along(surface, toAir.direction, 1.5)); air < 0 || !found || !inView {
			continue
		}
		if _, crossesBone := s.walk(p, toAir.direction, float64(air)*profileStep, isBone); crossesBone {
			continue
		}
		wall, grid := s.onSurface(toWall.at(floor-s.Steps[0].X/2), toWall.direction, false)
		if m := length(evidence.ThicknessMM, wall, surface).on(grid); !thinnest.given() || m.value < thinnest.value {
			thinnest = m
		}
	}
	return thinnest
}
